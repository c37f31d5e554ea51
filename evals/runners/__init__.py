"""Ways to produce one answer."""
