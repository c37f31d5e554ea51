"""A small Hugging Face model run in this process, for a first run without a key."""
