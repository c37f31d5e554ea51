"""A Harbor task is done in a container of its own, where the answer may change any file."""
