"""A worker claims a step, holds its lease and performs it."""
