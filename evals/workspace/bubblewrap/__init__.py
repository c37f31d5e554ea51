"""The sandbox for Linux, which shows a command the host's system programs and no more."""
