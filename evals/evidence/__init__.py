"""Evidence is what an answer did and left behind. Nothing in this package knows a runner."""
