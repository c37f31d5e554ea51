"""A scorer turns a pair of answers into a score. Each is one module, listed in `table`."""
