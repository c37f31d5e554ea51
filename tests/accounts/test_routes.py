"""Walks the URL table, so that a new route is closed unless it is listed here."""

import re

import pytest
from django.urls import URLResolver, get_resolver, resolve

PUBLIC = {"sign-in", "sign-on", "signed-on", "join", "health", "openapi-json"}
# These answer 404 to everybody.
NOWHERE = {"api-root", "no-such-route"}
FOR_VIEWERS_TO_POST = {"sign-out", "password", "tokens", "revoke-token"}
FOR_ADMINISTRATORS = {"members", "change-member", "change-members", "uninvite", "policy", "allow"}


def routes(patterns=None, prefix="/"):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        path = prefix + re.sub(r"<[^>]+>", "1", str(each.pattern))
        if isinstance(each, URLResolver):
            yield from routes(each.url_patterns, path)
        elif each.name not in PUBLIC | NOWHERE:
            assert resolve(path).url_name not in PUBLIC | NOWHERE, f"{path} misses {each.name}"
            yield each.name, path


def test_every_route_is_closed_to_a_stranger(client):
    walked = dict(routes())
    assert {"home", "policy", "cancel_run"} <= set(walked)
    for path in walked.values():
        responses = [client.generic(method, path) for method in ("GET", "POST", "PUT", "DELETE")]
        if path.startswith("/api/"):
            assert {response.status_code for response in responses} == {401, 405}, path
        else:
            assert all(r.headers.get("Location", "").startswith("/sign-in?") for r in responses), (
                path
            )


def test_an_address_past_any_records_size_finds_nothing(signed_in):
    administrator, huge = signed_in("administrator"), "9" * 30
    for _, path in routes():
        if "/1" in path and not path.startswith("/api/"):
            path = path.replace("/1", f"/{huge}")
            statuses = {administrator.generic(m, path).status_code for m in ("GET", "POST")}
            assert statuses - {405} == {404}, path
    assert administrator.get("/", {"q": "a" * 60_000}).status_code == 200


def test_a_session_does_not_open_the_api(signed_in):
    assert signed_in("administrator").get("/api/v1/runs").status_code == 401


def test_a_viewer_changes_nothing(signed_in):
    viewer = signed_in("viewer")
    for name, path in routes():
        if name not in FOR_VIEWERS_TO_POST and not path.startswith("/api/"):
            assert viewer.post(path).status_code == 403, path


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_an_editor_does_not_administer(signed_in, method):
    editor, paths = signed_in("editor"), dict(routes())
    assert {editor.generic(method, paths[name]).status_code for name in FOR_ADMINISTRATORS} == {403}
