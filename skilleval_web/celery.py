"""Celery carries bare wake-ups. The work is in the database, so a lost message loses nothing."""

import logging
from functools import cache
from threading import Lock

from celery import Celery
from django.conf import settings
from django.db import DatabaseError
from kombu import Connection
from kombu.exceptions import OperationalError

from evals.engine.steps import leases
from evals.engine.steps.worker import Worker
from evals.engine.storage.transactions import return_connection, warn_of_outage
from evals.models import Run
from skilleval_web.chores import do_chores

SECONDS_BETWEEN_TICKS = 3
# A thread goes back to the queue after this long, so that a long run cannot hold up the ticks.
SECONDS_PER_WAKE_UP = 5
# Later ticks make up for a message that waited this long.
MESSAGE_LIFE_SECONDS = 60

logger = logging.getLogger(__name__)

app = Celery("skilleval", broker=settings.BROKER_URL, fixups=[])
app.conf.update(
    task_default_queue="skilleval",
    task_ignore_result=True,
    task_publish_retry=False,
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    broker_transport_options={"socket_connect_timeout": 1, "socket_timeout": 5},
    # A busy worker must leave wake-ups to an idle one.
    worker_prefetch_multiplier=1,
    task_acks_late=True,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    beat_scheduler="celery.beat:Scheduler",
    beat_schedule={
        "tick": {
            "task": "skilleval.tick",
            "schedule": SECONDS_BETWEEN_TICKS,
            "options": {"expires": MESSAGE_LIFE_SECONDS},
        }
    },
)

_publishing = Lock()


def send_wake_up() -> None:
    try:
        with _publishing:
            app.send_task(wake.name, connection=_publisher(), expires=MESSAGE_LIFE_SECONDS)
    except OperationalError as error:
        logger.warning("The broker is down, so work waits until it is back: %s", error)


@cache
def worker() -> Worker:
    return Worker(Run.SERVER, send_wake_up)


@app.task(name="skilleval.wake")
def wake() -> None:
    worker().drain(SECONDS_PER_WAKE_UP)


@app.task(name="skilleval.tick")
def tick() -> None:
    try:
        leases.sweep()
        send_wake_up()
        do_chores()
    except DatabaseError as error:
        warn_of_outage(error)
    finally:
        return_connection()


@cache
def _publisher() -> Connection:
    """Unlike Celery's own, this connection fails at once when the broker is down."""
    options = {**app.conf.broker_transport_options, "max_retries": 0}
    return app.connection_for_write(transport_options=options)
