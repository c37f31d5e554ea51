"""Pages for running the service: its rules, its spend and its health."""
