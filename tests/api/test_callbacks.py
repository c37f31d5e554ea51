import pytest
from django.utils import timezone
from standardwebhooks import Webhook

from evals.models import Policy
from skilleval_web.api.callbacks import SECONDS_BEFORE_RETRIES, deliver_due
from skilleval_web.api.models import Callback
from skilleval_web.api.signing import signing_secret
from tests.support.listener import Listener
from tests.support.runs import work


@pytest.fixture
def receiver(api):
    """It is owed a callback for a run that is still queued."""
    with Listener() as listener:
        Policy.objects.create(pk=1, callback_hosts=[listener.host, "ci.example.com"])
        listener.run_id = api.submit(callback_url=f"http://{listener.host}/hook").json()["id"]
        yield listener


def deliver_without_waiting():
    Callback.objects.exclude(due_at=None).update(due_at=timezone.now())
    deliver_due()


def test_an_ended_run_is_posted_once_with_a_standard_signature(receiver):
    deliver_due()
    assert receiver.requests == []
    work()
    deliver_due()
    deliver_without_waiting()
    (request,) = receiver.requests
    run = Webhook(signing_secret()).verify(request.body, request.headers)
    assert (run["id"], run["status"], run["report"]["avgDiff"]) == (receiver.run_id, "done", 2)


def test_a_failed_callback_is_sent_again_under_the_same_id(api, receiver):
    statuses = iter([500, 200])
    receiver.respond = lambda request: (next(statuses), {}, {})
    api.post(f"/api/v1/runs/{receiver.run_id}/cancel")
    deliver_due()
    deliver_due()
    assert len(receiver.requests) == 1
    deliver_without_waiting()
    first, second = receiver.requests
    assert (first.headers["webhook-id"], first.body) == (second.headers["webhook-id"], second.body)
    assert Callback.objects.get().outcome == "delivered"


def test_a_redirect_is_not_followed_and_retries_end(receiver):
    receiver.respond = lambda request: (307, {}, {"Location": f"http://{receiver.host}/moved"})
    work()
    for _ in range(len(SECONDS_BEFORE_RETRIES) + 3):
        deliver_without_waiting()
    assert [request.path for request in receiver.requests] == ["/hook"] * 8


def test_a_host_that_is_no_longer_allowed_gets_nothing(receiver):
    work()
    Policy.objects.update(callback_hosts=[])
    deliver_due()
    assert receiver.requests == [] and "has to allow" in Callback.objects.get().outcome


@pytest.mark.parametrize(
    "address",
    [
        "https://ci.example.com.other.example/",
        "https://ci.example.com@other.example/",
        "https://other.example/ci.example.com",
        "ftp://ci.example.com/",
        "http://127.0.0.1:1/",
        "http://[bad",
    ],
)
def test_an_address_that_only_looks_allowed_is_refused(api, receiver, address):
    assert api.submit(callback_url=address).json()["errors"][0]["field"] == "callback_url"
