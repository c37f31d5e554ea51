"""What ten times the input costs each reader, in time and memory.

Run from the repository's root: python -m benchmarks.reading
"""

import gc
import json
import time
import tracemalloc
from collections.abc import Callable

from evals.formats.files.archive import zip_files
from evals.formats.files.bundle import Bundle
from evals.formats.skills.skill import read_skill
from evals.formats.suites.suite import read_suite

Files = dict[str, bytes]

# Ten times this is near the limits: 2,000 files, 2,000 tasks, a 1 MB SKILL.md.
SIZE = 190
REPEATS = 5
WORST_RATIO = 15
HEADER = "---\nname: notes\ndescription: Tidies notes.\n---\n"
PROSE = "Open with the decision, then give each owner a `date` and a reason. " * 6


def long_skill(size: int) -> Files:
    body = "".join(f"## Rule {n}\n{PROSE}See [more](#rule-{n}).\n\n" for n in range(size))
    return {"SKILL.md": (HEADER + body).encode()}


def zipped_skill(size: int) -> Files:
    files = {f"references/{n}.md": PROSE.encode() for n in range(size)}
    body = "".join(f"- [A rule]({path})\n" for path in files)
    return {"notes.zip": zip_files(files | {"SKILL.md": (HEADER + body).encode()})}


def tasks_file(size: int) -> Files:
    checks = "{must_contain: [owner], regex_match: 'due \\d+ of %d'}"
    tasks = (f"- id: t{n}\n  prompt: {PROSE}\n  assertions: {checks % n}\n" for n in range(size))
    return {"tasks.yaml": f"tasks:\n{''.join(tasks)}".encode()}


def evals_file(size: int) -> Files:
    files = {f"files/{n}.txt": PROSE.encode() for n in range(size)}
    cases = [{"prompt": PROSE, "assertions": ["Is short"], "files": [path]} for path in files]
    return files | {"evals.json": json.dumps({"evals": cases}, indent=2).encode()}


def task_folders(size: int) -> Files:
    rubric = {"checklist": [{"name": "Works", "description": "It works.", "max_score": 100}]}
    task = {"task.md": PROSE.encode(), "criteria.json": json.dumps(rubric).encode()}
    return {f"t{n}/{name}": data for n in range(size // 2) for name, data in task.items()}


def as_skill(files: Files) -> object:
    skill = read_skill(Bundle.from_uploads(list(files.items())))
    return skill.digest, skill.named_files()


def as_suite(files: Files) -> object:
    return read_suite(Bundle.from_uploads(list(files.items()))).digest


def cost(read: Callable[[Files], object], files: Files) -> tuple[float, int]:
    """The least processor time of a few reads, and the peak of Python's allocations in one."""
    seconds = []
    for _ in range(REPEATS):
        gc.collect()
        start = time.process_time()
        read(files)
        seconds.append(time.process_time() - start)
    tracemalloc.start()
    read(files)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(seconds), peak


def main() -> int:
    print(f"{'input':<14}{'time':>8}{'memory':>8}   at the larger size")
    ratios: list[float] = []
    for read, build in (
        (as_skill, long_skill),
        (as_skill, zipped_skill),
        (as_suite, tasks_file),
        (as_suite, evals_file),
        (as_suite, task_folders),
    ):
        small, (seconds, peak) = cost(read, build(SIZE)), cost(read, build(SIZE * 10))
        slower, larger = seconds / small[0], peak / small[1]
        ratios += slower, larger
        print(f"{build.__name__:<14}{slower:7.1f}x{larger:7.1f}x", end="")
        print(f"   {seconds:.2f} s, {peak / 2**20:.1f} MB")
    return int(max(ratios) > WORST_RATIO)


if __name__ == "__main__":
    raise SystemExit(main())
