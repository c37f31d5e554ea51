"""What a large repository costs each answer: python -m benchmarks.repositories [FILES [KB]]"""

import os
import random
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.targets import Targets
from evals.commits.cache import CACHE_VARIABLE
from evals.evidence.limits import KEPT_BYTES
from evals.formats.repository.sources import revision_at
from evals.runners.staging import Staging
from evals.workspace import git
from evals.workspace.folders import remove
from evals.workspace.opening import open_workspace
from evals.workspace.spec import Sandbox, WorkspaceSpec
from judges.tasks import Task

REPEATS = 7
FILES_IN_A_FOLDER = 20


def write_project(folder: Path, files: int, kilobytes: int) -> None:
    content = random.Random(0)
    for number in range(files):
        file = folder / f"{number // 1000}/{number // FILES_IN_A_FOLDER}/{number}.txt"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.randbytes(1024 * kilobytes))
    git.start_repository(folder, packed=True)


def seconds_with_plain_tools(project: Path) -> float:
    """Its git has our settings, so that it too need not read the copied files."""
    copy, start = project.with_name("copy"), time.perf_counter()
    subprocess.run(["cp", "-a", project, copy], check=True)
    (copy / "0/0/0.txt").write_text("edited")
    subprocess.run(["git", "status", "--short"], cwd=copy, check=True, capture_output=True)
    seconds = time.perf_counter() - start
    remove(copy)
    return seconds


def seconds_for_an_answer(spec: WorkspaceSpec) -> float:
    start = time.perf_counter()
    with open_workspace(spec) as workspace:
        workspace.write("0/0/0.txt", b"edited")
        assert list(workspace.changes(KEPT_BYTES).after) == ["0/0/0.txt"]
        return time.perf_counter() - start


def bytes_read_by_an_idle_turn(spec: WorkspaceSpec) -> int:
    with open_workspace(spec) as workspace:
        workspace.run(["true"], 60)
        before = psutil.Process().io_counters().read_chars
        workspace.run(["true"], 60)
        workspace.changes(KEPT_BYTES)
        return int(psutil.Process().io_counters().read_chars - before)


def peak_memory(work: Callable[[], object]) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def measure(targets: Targets, files: int, kilobytes: int) -> int:
    """Give the most memory that it took, from reading the suite to taking an answer's changes."""
    with TemporaryDirectory() as name:
        os.environ[CACHE_VARIABLE] = f"{name}/cache"
        write_project(project := Path(name, "project"), files, kilobytes)

        def task() -> Task:
            return Task(id="t", turns=(), repository=revision_at(project, ""))

        def first_answer() -> None:
            with Staging().spec_for(task(), Sandbox(), {}, lambda _: {}) as spec:
                seconds_for_an_answer(spec)

        memory = peak_memory(first_answer)
        with Staging().spec_for(task(), Sandbox(), {}, lambda _: {}) as spec:
            pairs = [
                (seconds_for_an_answer(spec), seconds_with_plain_tools(project))
                for _ in range(REPEATS)
            ]
            read = bytes_read_by_an_idle_turn(spec)
    title = f"{files:,} files of {kilobytes} KB"
    # A disk that is busy writing adds seconds to either, so each gets its best time.
    ours, plain = map(min, zip(*pairs, strict=True))
    print(f"{title}: {ours:.2f} s for an answer, {memory / 1e6:.1f} MB of memory")
    targets.at_most(f"{title}, an answer ÷ cp -a and git status", ours / plain, 1.5)
    share = 100 * read / (1024 * kilobytes * files)
    targets.at_most(f"{title}, percent of their bytes that an idle turn reads", share, 5)
    return memory


def main() -> int:
    targets = Targets()
    if asked := list(map(int, sys.argv[1:])):
        measure(targets, *[*asked, 10][:2])
        return targets.exit_code
    memory = measure(targets, 2000, 10)
    targets.at_most("memory with ten times the bytes", measure(targets, 2000, 100) / memory, 1.2)
    measure(targets, 20_000, 10)
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
