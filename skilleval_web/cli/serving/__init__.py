"""The processes of a server: the web application, its workers and its clock."""
