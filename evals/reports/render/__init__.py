"""Each renderer turns a report into one form of text."""
