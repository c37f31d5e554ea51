"""Options and inputs to the frozen plan of a run, and its likely cost. No Django."""
