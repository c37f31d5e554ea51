"""A callback tells a submitter that the work has ended, or the team of an alert."""

import logging
from datetime import timedelta

import httpx2
from django.utils import timezone

from evals.engine.storage.transactions import engine_transaction, locked, return_connection
from evals.models import Policy
from evals.plans.options import OptionError
from skilleval_web.api.models import Callback
from skilleval_web.api.schemas import detail_json
from skilleval_web.api.signing import signed_headers

TIMEOUT_SECONDS = 10
SECONDS_BEFORE_RETRIES = (3, 15, 60, 300, 1800, 7200, 21600)
# If its sender dies, an attempt is made again after this long.
LEASE = timedelta(minutes=1)

logger = logging.getLogger(__name__)


def check_address(address: str) -> None:
    """Parse the address as the sender will, so that the host checked is the host called."""
    try:
        url = httpx2.URL(address)
    except (httpx2.InvalidURL, ValueError) as error:
        raise OptionError("callback_url", "This is not a valid address.") from error
    if url.scheme not in ("http", "https") or url.userinfo:
        raise OptionError("callback_url", "Give an http or https address with no user name.")
    host = url.raw_host.decode()
    host = f"[{host}]" if ":" in host else host
    port = url.port or {"http": 80, "https": 443}[url.scheme]
    if not {host, f"{host}:{port}"} & set(Policy.current().callback_hosts):
        raise OptionError("callback_url", f"An administrator has to allow the host {host} first.")


def deliver_due() -> None:
    while claimed := _claim():
        callback, address = claimed
        if (submission := callback.submission) and not callback.body:
            callback.body = detail_json(submission.job, submission.page_url)
        return_connection()
        _record(callback, _send(callback, address))


@engine_transaction
def _claim() -> tuple[Callback, str] | None:
    due = Callback.objects.filter(due_at__lte=timezone.now())
    for callback in locked(due, skip_locked=True).order_by("due_at"):
        try:
            address = _address(callback)
        except OptionError as error:
            callback.due_at, callback.outcome = None, str(error)
        else:
            callback.due_at = timezone.now() + LEASE
            callback.attempts += 1
        callback.save()
        if callback.due_at:
            return callback, address
    return None


def _address(callback: Callback) -> str:
    """Give the address to call, if the rules as they are now still allow it."""
    if callback.submission:
        check_address(callback.submission.callback_url)
        return callback.submission.callback_url
    if webhook := Policy.current().alert_webhook:
        return webhook
    raise OptionError("alert_webhook", "There is no webhook any more.")


def _send(callback: Callback, address: str) -> str:
    """Send the callback, and say what went wrong. The address may hold a secret: never quote it."""
    headers = signed_headers(str(callback.id), callback.body) | {"Content-Type": "application/json"}
    try:
        with httpx2.stream(
            "POST",
            address,
            content=callback.body,
            headers=headers,
            timeout=TIMEOUT_SECONDS,
            follow_redirects=False,
        ) as response:
            return "" if response.is_success else f"status {response.status_code}"
    except httpx2.HTTPError as error:
        return type(error).__name__


def _record(callback: Callback, problem: str) -> None:
    waits = SECONDS_BEFORE_RETRIES[callback.attempts - 1 :] if problem else ()
    Callback.objects.filter(pk=callback.pk).update(
        body=callback.body,
        outcome=problem or "delivered",
        due_at=timezone.now() + timedelta(seconds=waits[0]) if waits else None,
    )
    if problem:
        logger.warning("The callback for %s failed: %s", callback.submission or "an alert", problem)
