"""This script is the `skilleval` command, on a shifted clock and under a fixed host name.

A stored call is reused for seven days only, so the tests have to live in the week of the records.
"""

import os
import runpy
import socket
from datetime import timedelta

from django.utils import timezone

if __name__ == "__main__":
    shift = timedelta(seconds=float(os.environ["CLOCK_SHIFT_SECONDS"]))
    real_now = timezone.now
    # Models keep this function as a default, so it is replaced before any of them is imported.
    timezone.now = lambda: real_now() + shift
    socket.gethostname = lambda: "example-host"
    runpy.run_module("skilleval_web", run_name="__main__")
