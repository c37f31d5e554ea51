"""A comparison's files and options become its plan."""
