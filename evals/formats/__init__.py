"""This package reads files as skills and suites."""
