"""A trigger check sees whether a model loads a skill when it should."""
