"""A comparison on part of a suite, of an edit that is no version of its skill yet."""
