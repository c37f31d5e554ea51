"""A task's starting state is made once, from its commits, its files and its set-up."""
