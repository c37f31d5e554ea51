"""The gateway is a client's only way out. It passes on model calls, and nothing else."""
