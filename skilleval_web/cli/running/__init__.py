"""A command's work is started locally or on a server, and followed to its end."""
