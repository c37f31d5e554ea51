"""A model reads where a skill did badly, and writes a few small edits to it."""
