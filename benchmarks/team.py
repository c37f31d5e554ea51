"""How the team deployment scales, as ratios within one run: python -m benchmarks.team

Real workers, PostgreSQL and Redis, against a loopback provider that only waits.
"""

import sys
import tempfile
import time
from pathlib import Path

import pytest

from benchmarks.targets import Targets
from tests.support.commands import wait_for
from tests.support.fake_provider import FakeProvider, clear_provider_variables
from tests.support.planted import acting
from tests.support.services import Postgres, Redis
from tests.support.team import Team

THREADS = 16
LATENCY_SECONDS = 2


def seconds_for(team: Team, tasks: int, **options: object) -> float:
    start = time.monotonic()
    run = team.ended(team.submit(tasks, **options), patience=600)
    assert run["report"]["pairs"]["unscored"] == 0
    return time.monotonic() - start


def warm_up(team: Team) -> None:
    """So that every worker has imported its SDK."""
    seconds_for(team, 32, concurrency=200)


def measure_scaling(team: Team, targets: Targets) -> None:
    workers, seconds = [], []
    for _ in range(2):
        workers.append(team.worker("--concurrency", THREADS))
        warm_up(team)
        seconds.append(seconds_for(team, 120, concurrency=200))
    targets.at_least("two workers ÷ one, in steps a second", seconds[0] / seconds[1], 1.8)

    alone = seconds_for(team, 10)
    large = team.submit(125, runs=10, concurrency=200)
    time.sleep(2 * LATENCY_SECONDS)
    targets.at_most("10 tasks behind 5,000 steps ÷ alone", seconds_for(team, 10) / alone, 3)
    assert team.api.post(f"/runs/{large}/cancel").json()["status"] == "cancelled"
    for worker in workers:
        worker.terminate()
        worker.wait()


def measure_connections(team: Team, targets: Targets) -> None:
    team.worker(), team.worker()
    team.provider.delay, team.provider.peak_in_flight = 15, 0
    run_id, counts = team.submit(100, concurrency=200), []

    def has_ended() -> bool:
        others = "datname = current_database() AND pid != pg_backend_pid()"
        counts.append(team.query(f"SELECT count(*) FROM pg_stat_activity WHERE {others}")[0][0])
        time.sleep(0.2)
        return bool(team.api.get(f"/runs/{run_id}").json()["report"])

    wait_for(has_ended)
    targets.at_least("calls in flight", team.provider.peak_in_flight, 200)
    targets.at_most("database connections meanwhile", max(counts), 20)


def main() -> int:
    clear_provider_variables(pytest.MonkeyPatch())
    targets = Targets()
    with (
        tempfile.TemporaryDirectory() as folder,
        Postgres() as postgres,
        Redis() as redis,
        FakeProvider() as provider,
        Team(Path(folder), postgres, redis, provider, lease_seconds=30) as team,
    ):
        provider.respond, provider.delay = acting(), LATENCY_SECONDS
        team.open()
        measure_scaling(team, targets)
        measure_connections(team, targets)
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
