"""The engine against the speed limit, as ratios within one run: python -m benchmarks.speed

Name parts to run only those: latency, overhead, limits, pace.
"""

import json
import math
import os
import resource
import secrets
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

import httpx2
import pytest

from benchmarks.targets import Targets
from tests.support import planted
from tests.support.commands import COMMAND, Project, wait_for
from tests.support.fake_provider import Fail, FakeProvider, clear_provider_variables
from tests.support.models import FLAGS, MODELS

EARLIER_COMMIT = "4c1559d"
PAIRS_FOR_THE_PACE = 400


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    memory: int
    output: str


def measure(*words: object, folder: str | None = None) -> Cost:
    start = time.monotonic()
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(list(map(str, words)), cwd=folder, text=True, **streams)
    output = process.stdout.read()
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0, words
    return Cost(time.monotonic() - start, used.ru_utime + used.ru_stime, used.ru_maxrss, output)


def command(tasks: int, rounds: int, concurrency: int, *more: object) -> Cost:
    """Time the command in a folder that has its database, and nothing in it to reuse."""
    with tempfile.TemporaryDirectory() as folder:
        planted.write_skill(Path(folder, "greeter"), tasks)
        measure(COMMAND, "migrate", folder=folder)
        flags = (*FLAGS, "--runs", rounds, "--concurrency", concurrency, "--json", *more)
        cost = measure(COMMAND, "greeter", *flags, folder=folder)
    assert json.loads(cost.output)["pairs"] == {"scored": tasks * rounds, "unscored": 0}
    return cost


def bare_pool(calls: int, concurrency: int) -> Cost:
    return measure(sys.executable, "-m", "benchmarks.bare_pool", calls, concurrency)


@dataclass(frozen=True)
class Server:
    process_id: int
    api: httpx2.Client

    def submit(self, tasks: int, **fields: object) -> str:
        """Give the run's route. Its skill and questions are new, so that it can reuse no call."""
        name = f"skill-{secrets.token_hex(4)}"
        suite = [{"id": n, "prompt": f"Question {n} for {name}?"} for n in range(tasks)]
        files = {
            "skill": ("SKILL.md", planted.skill_text(name)),
            "suite": ("tasks.yaml", planted.suite_text(suite)),
        }
        run = self.api.post("/runs", data=MODELS | fields, files=files).raise_for_status()
        return f"/runs/{run.json()['id']}"

    def has_finished(self, route: str) -> bool:
        return bool(self.api.get(route).json()["report"])

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process_id}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


@contextmanager
def warm_server(**env: str) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder, Project(Path(folder)) as project:
        project.env = env
        process, link = project.serve()
        token = project.run("token", "create", "benchmark").stdout.strip()
        api = httpx2.Client(
            base_url=f"{link.partition('/sign-in')[0]}/api/v1",
            headers={"Authorization": f"Bearer {token}"},
            timeout=120,
        )
        server = Server(process.pid, api)
        wait_for(partial(server.has_finished, server.submit(2)))
        yield server


def on_a_running_server(floor: float) -> float:
    with warm_server() as server:
        start = time.monotonic()
        route = server.submit(20, runs=3, concurrency=60)
        while not server.has_finished(route):
            # As often as `--server` does, then often enough to see when it ends.
            time.sleep(1 if time.monotonic() - start < floor else 0.1)
        return time.monotonic() - start


def latency(provider: FakeProvider, targets: Targets) -> None:
    provider.delay = 4
    floor = 240 / 60 * provider.delay
    sdk_import = median(bare_pool(0, 1).seconds for _ in range(5))
    bare = bare_pool(240, 60).seconds
    print(f"bare pool, less the SDK's import ÷ floor: {(bare - sdk_import) / floor:.3g}")
    server = median(on_a_running_server(floor) for _ in range(3))
    targets.at_most("running server ÷ floor", server / floor, 1.2)
    seconds = median(command(20, 3, 60).seconds for _ in range(3))
    targets.at_most(
        "the command, less the SDK's import ÷ floor", (seconds - sdk_import) / floor, 1.3
    )


def overhead_once() -> tuple[float, float, float]:
    small, large = command(25, 10, 16), command(250, 10, 16)
    # A child's peak memory is never reported below its parent's.
    assert small.memory > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # Differences, so that start-up counts on neither side.
    step = (large.cpu_seconds - small.cpu_seconds) / 9000
    call = (bare_pool(4000, 16).cpu_seconds - bare_pool(1000, 16).cpu_seconds) / 3000
    return step / call, large.seconds / small.seconds, large.memory / small.memory


def overhead(provider: FakeProvider, targets: Targets) -> None:
    provider.delay = 0
    # Keeping so many requests would make this process larger than those that it measures.
    provider.requests = deque(maxlen=0)
    cpu, seconds, memory = zip(*(overhead_once() for _ in range(3)), strict=True)
    targets.at_most("a step ÷ a bare call, in CPU time", median(cpu), 8)
    print(f"  from {min(cpu):.3g} to {max(cpu):.3g}")
    targets.at_most("10,000 steps ÷ 1,000, in time", median(seconds), 11)
    targets.at_most("10,000 steps ÷ 1,000, in memory", median(memory), 1.3)


class Limited:
    """Admits `rate` calls a second with one second's burst, and `most` at once."""

    def __init__(self, rate: float, most: int, seconds_per_call: float) -> None:
        self.rate, self.most, self.seconds_per_call = rate, most, seconds_per_call
        self.allowance, self.at, self.running = 0.0, time.monotonic(), 0
        self.admitted: list[float] = []
        self.lock = threading.Lock()

    def __call__(self, seen: object) -> object:
        with self.lock:
            now = time.monotonic()
            self.allowance = min(self.rate, self.allowance + (now - self.at) * self.rate)
            self.at = now
            if self.allowance < 1 or self.running >= self.most:
                return Fail(429, retry_after=1)
            self.allowance, self.running = self.allowance - 1, self.running + 1
            self.admitted.append(now)
        time.sleep(self.seconds_per_call)
        with self.lock:
            self.running -= 1
        return planted.acting()(seen)


def limits(provider: FakeProvider, targets: Targets) -> None:
    provider.delay = 0
    for name, limited in (
        ("15 a second", Limited(15, 1000, 1)),
        ("15 at once", Limited(1000, 15, 1)),
    ):
        provider.respond = limited
        provider.requests = []
        command(40, 3, 60, "--judge-model", MODELS["model"])
        seconds = limited.admitted[-1] - limited.admitted[0] + limited.seconds_per_call
        targets.at_least(f"throughput ÷ a limit of {name}", 480 / seconds / 15, 0.8)
        print(f"  refused: {1 - 480 / len(provider.requests):.0%} of requests")
    provider.respond = planted.acting()


def steps_a_cpu_second(server: Server, runs: int, all_submitted: threading.Barrier) -> float:
    """Count from the first reply to the last result. A server is bound by one core."""
    fields = {"concurrency": math.ceil(100 / runs)}
    routes = [server.submit(PAIRS_FOR_THE_PACE // runs, **fields) for _ in range(runs)]
    all_submitted.wait()
    began = server.cpu_seconds()
    for status in ("queued", "running"):
        while server.api.get("/runs", params={"status": status, "limit": 1}).json()["items"]:
            time.sleep(1)
    seconds = server.cpu_seconds() - began
    assert all(map(server.has_finished, routes))
    return 4 * PAIRS_FOR_THE_PACE / seconds


def pace(provider: FakeProvider, targets: Targets) -> None:
    """The three servers work at once, so that whatever else the machine does slows each alike."""
    provider.delay, provider.requests = 0, deque(maxlen=0)
    has_begun = threading.Event()
    barrier = threading.Barrier(3, has_begun.set)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        archive = subprocess.check_output(["git", "archive", EARLIER_COMMIT])
        subprocess.run(["tar", "-xC", folder], input=archive, check=True)
        servers = [stack.enter_context(warm_server(**e)) for e in ({"PYTHONPATH": folder}, {}, {})]
        provider.respond = lambda seen: has_begun.wait() and planted.acting()(seen)
        with ThreadPoolExecutor(3) as threads:
            before, one, many = threads.map(steps_a_cpu_second, servers, (1, 1, 40), [barrier] * 3)
    print(f"steps a CPU second: {before:.0f} at {EARLIER_COMMIT}, {one:.0f}, {many:.0f} in 40 runs")
    targets.at_least(f"one run's pace ÷ that at {EARLIER_COMMIT}", one / before, 1.5)
    targets.at_least("40 runs' pace ÷ one's", many / one, 0.75)


def main() -> int:
    clear_provider_variables(pytest.MonkeyPatch())
    targets = Targets()
    with FakeProvider() as provider:
        os.environ.update(provider.env)
        provider.respond = planted.acting()
        for part in (latency, overhead, limits, pace):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part(provider, targets)
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
