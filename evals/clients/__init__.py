"""The real coding clients: how each is found and started, and how its events are read."""
