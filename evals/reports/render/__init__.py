"""Each module here turns a report into one form of text."""
