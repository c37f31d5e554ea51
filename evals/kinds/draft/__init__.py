"""A draft has a model write a suite for a person to edit."""
