"""The engine's records are written, read, measured and pruned."""
