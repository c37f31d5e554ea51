"""Files to skills and suites."""
