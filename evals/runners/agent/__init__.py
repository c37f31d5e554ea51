"""Our own agent: a model that works in a temporary folder, with a few tools."""
