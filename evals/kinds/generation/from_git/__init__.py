"""A repository's commits become tasks, which its own tests check."""
