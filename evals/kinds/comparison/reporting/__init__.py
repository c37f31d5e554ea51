"""A comparison's records become its summary, its words and its report."""
