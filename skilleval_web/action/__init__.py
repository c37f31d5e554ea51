"""The script of the GitHub Action."""
