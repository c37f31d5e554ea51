"""The commits that tasks start from are kept in a mirror on this machine."""
