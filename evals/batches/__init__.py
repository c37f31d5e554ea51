"""A batch is several runs that start together, and share a cost limit and one report."""
