"""The work that an answer left behind is checked by assertions and by hidden tests."""
