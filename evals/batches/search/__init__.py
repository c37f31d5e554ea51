"""A search is a batch in stages: it makes candidates, chooses one, and puts that to the test."""
