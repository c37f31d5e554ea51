"""A skill's folder is read as a skill."""
