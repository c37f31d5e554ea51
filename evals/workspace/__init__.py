"""A workspace is where an answer works. `opening.open_workspace` makes one from a spec."""
