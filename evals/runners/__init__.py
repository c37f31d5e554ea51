"""A runner produces an arm's answer to a task. Each is a module or folder, listed in `table`."""
