"""A real coding client answers here, unmodified, in the sandbox. Each client is one module."""
