"""Chooses the tests of `make check` by what each one asks for, and names the longest repeats."""

import re

# Each of these starts a command, a server, a browser or a container.
SLOW_FIXTURES = {
    "containers",
    "needs_chromium",
    "page",
    "project",
    "real_clients",
    "_running_issuer",
    "_running_team",
    "upgrade",
}
# Each takes a promise that other tests check through one more database, client or deployment.
_OTHER_DATABASE = r"\[(format_1-postgresql|format_2-sqlite)"
LONG_REPEATS = (
    rf"upgrade/test_next_steps\.py.*{_OTHER_DATABASE}",
    rf"(every_page_still_opens|every_history_has|saving_a_skill_or_suite).*{_OTHER_DATABASE}",
    r"test_the_spreadsheet_example_runs_in_each_client_through_celery",
    r"test_a_harmful_edit_to_agents_md_fails_the_gate_in_a_real_client\[codex",
    r"test_the_example_helps\[codex",
)


def is_long(test):
    return any(re.search(pattern, test.nodeid) for pattern in LONG_REPEATS)


def fast_tier(tests):
    """A test that runs the engine takes about a second, so each file gives only its first."""
    sampled_files = set()
    for test in tests:
        if _is_slow(test):
            continue
        if _runs_the_engine(test):
            if test.path in sampled_files:
                continue
            sampled_files.add(test.path)
        yield test


def _is_slow(test):
    # A fixture that tries each sandbox asks for containers only once it is running.
    cases = test.callspec.id.split("-") if hasattr(test, "callspec") else ()
    has_slow_fixture = SLOW_FIXTURES.intersection(test.fixturenames)
    return has_slow_fixture or "container" in cases or test.get_closest_marker("slow")


def _runs_the_engine(test):
    """The engine's threads see only what is committed, so such a test needs real transactions."""
    marker = test.get_closest_marker("django_db")
    return "transactional_db" in test.fixturenames or (marker and marker.kwargs.get("transaction"))
