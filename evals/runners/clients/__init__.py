"""A real client answers a task, or chooses among skills, while its step makes its calls."""
