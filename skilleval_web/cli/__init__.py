"""The `skilleval` command. Django and the SDKs load only once a command needs them."""

from skilleval_web.cli.app import main

__all__ = ["main"]
