"""Pytest stops the deployment when it leaves this folder only if the folder is a package."""
