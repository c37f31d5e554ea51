"""Chooses the tests of `make check` by what each one asks for, so that nobody keeps a list."""

# Each of these starts a command, a server, a browser or a container.
SLOW_FIXTURES = {
    "containers",
    "needs_chromium",
    "page",
    "project",
    "real_clients",
    "_running_team",
    "upgrade",
}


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
