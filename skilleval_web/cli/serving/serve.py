"""`skilleval serve`: the dashboard and the API, and their workers where there is no broker."""

import secrets
import signal
import sys
import threading
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.urls import reverse

from evals.engine.runs import control
from evals.models import Run
from skilleval_web.cli.django_setup import lasting_secret_key
from skilleval_web.cli.measuring.example import run_example_once
from skilleval_web.cli.output.console import CommandError, say
from skilleval_web.cli.running.local_run import wind_down
from skilleval_web.cli.serving.web_server import listen
from skilleval_web.deployment import Deployment
from skilleval_web.workers import thread_worker

LOOPBACK = "127.0.0.1"
# While one thread reads a large upload, every other waits this long after each query or packet.
# Python's default is ten times as long, which stalls the runs that this process is working on.
SECONDS_PER_THREAD_TURN = 0.0005
STOPPED = "The dashboard was stopped."


def serve_dashboard(host: str, port: int, *, with_example: bool) -> None:
    if not settings.IS_TEAM:
        if host != LOOPBACK:
            raise CommandError("--host is for the team deployment, which has accounts.")
        settings.SECRET_KEY = Deployment.read().secret_key or lasting_secret_key()
        settings.SIGN_IN_TOKEN = secrets.token_urlsafe(24)
    sys.setswitchinterval(SECONDS_PER_THREAD_TURN)
    server = _listening(host, port)
    address = settings.PUBLIC_URL or f"http://{LOOPBACK}:{server.effective_port}"
    link = f"{address}{reverse('sign-in')}"
    link += "" if settings.IS_TEAM else f"?token={settings.SIGN_IN_TOKEN}"
    serving = threading.Thread(target=server.run, daemon=True)
    serving.start()
    worker = None if settings.BROKER_URL else thread_worker()

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        print(link, flush=True)
        say("Open that link to sign in. Ctrl-C stops the dashboard.")
        if with_example and (run := run_example_once()):
            page = reverse("run", args=[run.id])
            link = f"{address}{page}" if settings.IS_TEAM else f"{link}&next={page}"
            print(f"\nIn the browser: {link}", flush=True)
        serving.join()
    if worker:
        # A team's server is expected to carry on after a restart; a laptop's is not.
        if not settings.IS_TEAM:
            _pause_runs()
        wind_down(worker, STOPPED)


def _listening(host: str, port: int) -> Any:
    try:
        return listen(host, port)
    except (OSError, ValueError) as error:
        raise CommandError(f"Cannot serve on {host}:{port}: {error}. Try --port.") from error


def _pause_runs() -> None:
    for run in Run.objects.filter(owner=Run.SERVER, status__in=Run.ACTIVE):
        control.pause(run, STOPPED)
        say(f"Run {run.id} is paused; resume it from its page.")
