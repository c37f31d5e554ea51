"""`skilleval worker` and `skilleval beat`."""

import signal
from pathlib import Path
from threading import Thread

from celery import beat, signals
from django.conf import settings

from evals.models import Policy
from skilleval_web.celery import SECONDS_BETWEEN_TICKS, app, worker
from skilleval_web.cli.output.console import CommandError, say


def run_worker(threads: int, *, with_beat: bool, alive_file: Path | None) -> None:
    _require_broker()
    engine = worker()
    signals.worker_shutting_down.connect(lambda **_: engine.stop_claiming(), weak=False)
    signals.worker_ready.connect(lambda **_: say("The worker is ready."), weak=False)
    if alive_file:
        engine.every(SECONDS_BETWEEN_TICKS, lambda: _touch_if_connected(alive_file))
    if with_beat:
        # The beat is a thread, as Celery's own is a child that outlives a killed worker.
        Thread(target=beat.Service(app).start, daemon=True).start()
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.worker_main(["--quiet", "worker", "--pool=threads", f"--concurrency={threads}", *quiet])


def run_beat(alive_file: Path | None) -> None:
    _require_broker()
    if alive_file:
        signals.after_task_publish.connect(lambda **_: alive_file.touch(), weak=False)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    beat.Service(app).start()


def _require_broker() -> None:
    if not settings.BROKER_URL:
        raise CommandError("Set SKILLEVAL_BROKER_URL. Without it, `serve` does the work itself.")


def _touch_if_connected(alive_file: Path) -> None:
    Policy.objects.exists()
    alive_file.touch()
