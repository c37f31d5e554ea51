"""The commands that write starter files, and check a skill's files."""
