"""The commands that read the records: show, diff, history and portfolio."""
