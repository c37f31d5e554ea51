"""`skilleval serve`: the dashboard and its workers in one process, on loopback."""

import secrets
import threading
from contextlib import suppress

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import reverse
from waitress.server import create_server

from evals.engine import control
from evals.models import Run
from skilleval_web.cli.boot import lasting_secret_key
from skilleval_web.cli.console import CommandError, say
from skilleval_web.cli.example import run_example_once
from skilleval_web.cli.working import wind_down
from skilleval_web.environment import Environment
from skilleval_web.workers import server_worker

HOST = "127.0.0.1"
STOPPED = "The dashboard was stopped."


def serve_dashboard(port: int, *, with_example: bool) -> None:
    settings.SECRET_KEY = Environment.read().secret_key or lasting_secret_key()
    settings.SIGN_IN_TOKEN = secrets.token_urlsafe(24)
    try:
        server = create_server(get_wsgi_application(), host=HOST, port=port, threads=8)
    except OSError as error:
        raise CommandError(f"Cannot serve on port {port}: {error.strerror}. Try --port.") from error
    address = f"http://{HOST}:{server.effective_port}"  # type: ignore[union-attr]
    link = f"{address}{reverse('sign-in')}?token={settings.SIGN_IN_TOKEN}"
    serving = threading.Thread(target=server.run, daemon=True)
    serving.start()
    worker = server_worker()

    with suppress(KeyboardInterrupt):
        print(link, flush=True)
        say("Open that link to sign in. Ctrl-C stops the dashboard.")
        if with_example and (run := run_example_once()):
            print(f"\nIn the browser: {link}&next={reverse('run', args=[run.id])}", flush=True)
        serving.join()
    for run in Run.objects.filter(owner=Run.SERVER, status__in=Run.ACTIVE):
        control.pause(run, STOPPED)
        say(f"Run {run.id} is paused; resume it from its page.")
    wind_down(worker, STOPPED)
