"""Every suite format is read into the one type of task."""
