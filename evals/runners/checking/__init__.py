"""The work that an answer left behind is checked here, by assertions and by hidden tests."""
