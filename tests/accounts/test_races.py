"""Two requests at once. `make test` runs these on PostgreSQL too."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from django.db import connection
from django.db.models.signals import pre_save
from django.test import Client

from evals.models import Policy
from skilleval_web.accounts.models import Invitation, Token, User
from skilleval_web.accounts.signing_in import PASSWORD_BACKEND
from tests.support.forms import fields_on
from tests.support.stored_suite import stored_suite

pytestmark = pytest.mark.django_db(transaction=True)


def at_once(*requests):
    """Each save is held up, so that both requests have read before either has written."""

    def linger(**_):
        time.sleep(0.15)

    def send(request):
        try:
            return request().status_code
        finally:
            connection.close()

    pre_save.connect(linger)
    try:
        with ThreadPoolExecutor() as threads:
            return sorted(threads.map(send, requests))
    finally:
        pre_save.disconnect(linger)


@pytest.fixture
def administrators():
    clients = Client(), Client()
    for client, name in zip(clients, ("ada", "bo"), strict=True):
        client.user = User.objects.create_user(name, role="administrator")
        client.force_login(client.user, PASSWORD_BACKEND)
    return clients


@pytest.mark.parametrize("role", ["viewer", "none"])
def test_two_administrators_who_demote_each_other_leave_one(administrators, role):
    ada, bo = administrators
    at_once(
        partial(ada.post, f"/team/members/{bo.user.pk}", {"role": role}),
        partial(bo.post, f"/team/members/{ada.user.pk}", {"role": role}),
    )
    assert User.objects.filter(role="administrator", is_active=True).count() == 1


def test_of_two_saves_of_the_rules_one_is_refused(administrators):
    Policy.objects.create(pk=1)
    ada, bo = administrators
    form = fields_on(ada.get("/team/policy"))
    assert at_once(
        partial(ada.post, "/team/policy", form | {"monthly_budget": "5"}),
        partial(bo.post, "/team/policy", form | {"evidence_days": "9"}),
    ) == [200, 302]


def test_of_two_saves_of_a_suite_one_is_refused(administrators):
    address = f"/suites/{stored_suite().pk}/edit?file=starting-files/a.txt"
    form = fields_on(administrators[0].get(address))
    saves = [partial(a.post, address, form | {"text": str(a.user)}) for a in administrators]
    assert at_once(*saves) == [302, 400]


def test_a_form_sent_twice_makes_one_token(administrators):
    ada, _ = administrators
    form = fields_on(ada.get("/team/tokens")) | {"name": "ci", "role": "editor"}
    assert at_once(*[partial(ada.post, "/team/tokens", form)] * 2) == [200, 200]
    assert Token.objects.count() == 1


@pytest.mark.parametrize(("second", "statuses"), [("new", [302, 302]), ("other", [302, 410])])
def test_an_invitation_lets_one_person_in_however_often_they_click(second, statuses):
    link = f"/join/{Invitation.issue('new', 'editor', None)}"
    passwords = dict.fromkeys(("password1", "password2"), "a long pass phrase")
    clicks = [partial(Client().post, link, passwords | {"username": n}) for n in ("new", second)]
    assert (at_once(*clicks), User.objects.count()) == (statuses, 1)


@pytest.mark.parametrize(("requests", "added"), [(("One?", "Two?"), 2), (("Same?", "Same?"), 1)])
def test_tasks_that_are_added_at_once_are_each_kept_once(administrators, requests, added):
    first = stored_suite()
    posts = (
        partial(client.post, f"/suites/{first.pk}/add-task", {"request": text, "complaint": "Bad."})
        for client, text in zip(administrators, requests, strict=True)
    )
    assert at_once(*posts) == [302, 302]
    assert first.suite.current.task_count == first.task_count + added
