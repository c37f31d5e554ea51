"""A sandbox runs one command on a workspace, within limits. Each kind is one module."""
