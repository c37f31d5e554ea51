"""A server under the largest work and many browsers: python -m benchmarks.load

Name parts to run only those: submissions, team_submissions, polls.
"""

import os
import secrets
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from statistics import fmean, median

import httpx2
import pytest

from benchmarks.targets import Targets
from evals.formats.files.archive import zip_files
from evals.formats.limits import MAX_SKILLS, MAX_TASKS
from evals.plans.options import MOST_ROUNDS
from tests.support import planted
from tests.support.commands import Project, wait_for
from tests.support.fake_provider import FakeProvider, clear_provider_variables
from tests.support.models import MODELS
from tests.support.services import Postgres, Redis
from tests.support.team import Team
from tests.support.web import signed_in

BROWSERS = 30
POLL = {"HX-Request": "true"}
BYSTANDER = "bystander"


def timed(action: Callable[[], object]) -> float:
    start = time.monotonic()
    action()
    return time.monotonic() - start


def submit(api: httpx2.Client, tasks: int, mark: str = "", **fields: object) -> str:
    """Give the run's route. Its questions are new, so that it can reuse no call."""
    mark += secrets.token_hex(4)
    suite = "tasks:\n" + "".join(f"- {{id: t{n}, prompt: {mark} {n}}}\n" for n in range(tasks))
    files = {"skill": ("SKILL.md", planted.skill_text()), "suite": ("tasks.yaml", suite)}
    response = api.post("/runs", data=MODELS | fields, files=files).raise_for_status()
    return f"/runs/{response.json()['id']}"


def submit_batch(api: httpx2.Client) -> str:
    files, suite = {}, planted.suite_text(5).encode()
    for number in range(MAX_SKILLS):
        files[f"s{number}/SKILL.md"] = planted.skill_text(f"s{number}").encode()
        files[f"s{number}/tasks.yaml"] = suite
    upload = {"repository": ("skills.zip", zip_files(files))}
    response = api.post("/batches", data=MODELS | {"runs": MOST_ROUNDS}, files=upload)
    return f"/batches/{response.raise_for_status().json()['id']}"


@contextmanager
def laptop_server() -> Iterator[tuple[httpx2.Client, httpx2.Client]]:
    """Give an API client and a signed-in browser. One process serves them and does the work."""
    with tempfile.TemporaryDirectory() as folder, Project(Path(folder)) as project:
        _, link = project.serve()
        browser, _ = signed_in(link)
        token = project.run("token", "create", "benchmark").stdout.strip()
        api = httpx2.Client(
            base_url=browser.base_url.join("/api/v1"),
            headers={"Authorization": f"Bearer {token}"},
            trust_env=False,
            timeout=600,
        )
        yield api, browser


def measure_submissions(api: httpx2.Client, provider: FakeProvider, targets: Targets) -> None:
    """A bystander's run makes a call every few hundredths of a second, and its gaps are timed."""
    call_times = []

    def respond(seen: object) -> object:
        if BYSTANDER in seen.text:
            call_times.append(time.monotonic())
        return planted.acting()(seen)

    provider.respond, provider.delay = respond, 0.2
    bystander = submit(api, 200, BYSTANDER, runs=MOST_ROUNDS)
    wait_for(lambda: len(call_times) > 200)

    def accept_and_cancel(start: Callable[[], str]) -> tuple[float, float]:
        began = time.monotonic()
        route = start()
        seconds = time.monotonic() - began
        time.sleep(2)
        api.post(f"{route}/cancel").raise_for_status()
        time.sleep(1)
        times = [began, *(each for each in call_times if each > began), time.monotonic()]
        return seconds, max(later - earlier for earlier, later in pairwise(times))

    one, most = [], []
    for _ in range(3):
        one.append(accept_and_cancel(lambda: submit(api, MAX_TASKS, runs=1)))
        most.append(accept_and_cancel(lambda: submit(api, MAX_TASKS, runs=MOST_ROUNDS)))
    ratio = median(seconds for seconds, _ in most) / median(seconds for seconds, _ in one)
    targets.at_most("accepting 100 rounds ÷ one", ratio, 1.5)
    targets.at_most("longest pause beside 2,000 × 100, in s", max(gap for _, gap in most), 2)
    seconds, gap = accept_and_cancel(lambda: submit_batch(api))
    targets.at_most(f"longest pause beside 1,000 skills (accepted in {seconds:.0f} s)", gap, 2)
    api.post(f"{bystander}/cancel")


def submissions(provider: FakeProvider, targets: Targets) -> None:
    with laptop_server() as (api, _):
        measure_submissions(api, provider, targets)


def team_submissions(provider: FakeProvider, targets: Targets) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        Postgres() as postgres,
        Redis() as redis,
        Team(Path(folder), postgres, redis, provider, lease_seconds=30) as team,
    ):
        team.open()
        team.worker(), team.worker()
        team.api.timeout = 600
        measure_submissions(team.api, provider, targets)


def steps_done(api: httpx2.Client, route: str) -> int:
    return api.get(route).json()["progress"]["done"]


@contextmanager
def polling(browser: httpx2.Client, route: str) -> Iterator[None]:
    """Each simulated browser polls as often as the page asks it to."""
    interval = float(browser.get(route).text.partition('hx-trigger="every ')[2].partition("s")[0])
    has_ended = threading.Event()

    def poll(number: int) -> None:
        time.sleep(interval * number / BROWSERS)
        while not has_ended.is_set():
            seconds = timed(lambda: browser.get(route, headers=POLL).raise_for_status())
            has_ended.wait(interval - seconds)

    threads = [threading.Thread(target=poll, args=[number]) for number in range(BROWSERS)]
    for thread in threads:
        thread.start()
    yield
    has_ended.set()
    for thread in threads:
        thread.join()


def polls(provider: FakeProvider, targets: Targets) -> None:
    """The provider answers at once, so the run is bound by the processor that the polls share."""
    with laptop_server() as (api, browser):
        route = submit(api, 200, runs=MOST_ROUNDS)

        def seconds_per_poll(scored_pairs: int) -> list[float]:
            wait_for(lambda: time.sleep(1) or steps_done(api, route) >= 4 * scored_pairs, 600)
            provider.delay = 2
            requests = (lambda: browser.get(route, headers=POLL), lambda: api.get(route))
            means = [
                fmean(time.sleep(0.05) or timed(each) for _ in range(100)) for each in requests
            ]
            provider.delay = 0
            return means

        few, many = seconds_per_poll(100), seconds_per_poll(1200)
        for name, before, after in zip(("page", "API"), few, many, strict=True):
            targets.at_most(f"a poll of the {name} at ten times the pairs", after / before, 2)

        def pace() -> float:
            before = steps_done(api, route)
            time.sleep(10)
            return steps_done(api, route) - before

        alone, watched = [], []
        for _ in range(3):
            alone.append(pace())
            with polling(browser, route):
                watched.append(pace())
        targets.at_least("a run's pace with 30 browsers ÷ alone", sum(watched) / sum(alone), 0.8)


def main() -> int:
    clear_provider_variables(pytest.MonkeyPatch())
    targets = Targets()
    with FakeProvider() as provider:
        os.environ.update(provider.env)
        provider.requests = deque(maxlen=0)
        for part in (submissions, team_submissions, polls):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                print(f"{part.__name__}:")
                provider.respond, provider.delay = planted.acting(), 0
                part(provider, targets)
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
