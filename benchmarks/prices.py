"""The likely cost against the real one, over varied scripted runs: python -m benchmarks.prices

Name parts to run only those: chat, agent, client, auto. Each case has a new skill, runs it once,
and is then quoted for the run that its owner might make next.
"""

import json
import os
import random
import sys
import tempfile
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import median

import pytest

from benchmarks.targets import Targets
from skilleval_web.cli.django_setup import boot
from tests.support import clients, planted
from tests.support.bulk import prose
from tests.support.fake_provider import FakeProvider, Say, Seen, clear_provider_variables
from tests.support.talking import has_the_skill

CASES = {"chat": 15, "agent": 10, "client": 5, "auto": 24}
SEQUELS = ("fresh", "edited", "against the last version", "more tasks", "more rounds")


@dataclass(frozen=True)
class Case:
    name: str
    runner: str
    tasks: int
    skill_bytes: int
    lift: float
    reply_tokens: float
    judge_tokens: float
    turns: float
    bytes_per_token: float
    is_cached: bool

    @classmethod
    def drawn(cls, part: str, number: int) -> "Case":
        draw = random.Random(f"{part} {number}")
        runner = {"agent": "agent", "client": "claude-code"}.get(part, "chat")
        return cls(
            name=f"{part}-{number}",
            runner=runner,
            tasks=draw.randint(3, 4) if part == "client" else draw.randint(5, 10),
            skill_bytes=round(2000 * 15 ** draw.random()),
            lift=draw.choice((0, 0.5, 1, 2)),
            reply_tokens=150 * 10 ** draw.random(),
            judge_tokens=100 * 8 ** draw.random(),
            turns=1 if runner == "chat" else draw.uniform(2, 7),
            bytes_per_token=draw.uniform(3, 4.5),
            is_cached=runner != "chat" and draw.random() < 0.7,
        )

    def comparison(self, edits: int = 0, *, against_the_last: bool = False) -> object:
        def version(number: int) -> dict[str, object]:
            body = prose(round(self.skill_bytes * 1.3**number), self.name)
            return {"name": self.name, "body": f"Edition {number}. {body}"}

        tasks = [{"id": f"t{n}", "prompt": f"Do job {self.name}/{n}."} for n in range(self.tasks)]
        baseline = version(edits - 1) if against_the_last else None
        return planted.comparison(tasks, baseline, **version(edits))


class Model:
    """Lengths vary by task and from call to call, and an answer ends after any turn by chance."""

    def __init__(self, case: Case) -> None:
        self.case, self.asked = case, Counter()

    def __call__(self, seen: Seen) -> Say:
        case = self.case
        job = seen.text.partition("Do job ")[2].partition(".")[0]
        has_it = has_the_skill(seen, case.name)
        self.asked[place := (job, has_it, seen.is_judge, seen.turn)] += 1
        chance = random.Random(f"{place} {self.asked[place]}")
        sent = round(len(json.dumps(seen.body)) / case.bytes_per_token)
        if seen.is_judge:
            written = round(case.judge_tokens * chance.lognormvariate(0, 0.4))
            return Say(planted.judgement(seen), input_tokens=sent, output_tokens=written)
        size = random.Random(job).lognormvariate(0, 0.5) * (1.3 if has_it else 1)
        written = min(round(case.reply_tokens * size * chance.lognormvariate(0, 0.4)), 4000)
        cached = max(sent - 2 * round(case.reply_tokens), 0) if case.is_cached and seen.turn else 0
        quality = round(chance.gauss(case.lift * has_it, 1.1))
        text = f"{prose(2 * written, chance.random())} QUALITY {quality}."
        said = Say(text, input_tokens=sent, output_tokens=written, cached_tokens=cached)
        if case.runner == "chat" or seen.turn + 1 >= case.turns * chance.uniform(0.6, 1.6):
            return said
        if case.runner == "agent":
            return replace(said, tool_calls=[("list_files", {})])
        turn = clients.loading(seen, case.name) or clients.running(seen, "ls")
        return replace(said, tool_calls=turn.tool_calls)


@dataclass(frozen=True)
class Quote:
    likely: float
    most: float
    real: float


def quoted_and_run(case: Case, comparison: object, **choices: object) -> Quote:
    from evals import services
    from evals.kinds.comparison.planning.request import comparison_request
    from evals.plans.options import Options
    from evals.plans.rules import Rules
    from evals.plans.work import Work
    from tests.support import runs

    models = runs.MODELS | {"model": clients.MODELS.get(case.runner, runs.MODELS["model"])}
    options = Options(**models, runner=case.runner, concurrency=4, **choices)
    work, origin = (
        Work.single(comparison_request(comparison, options, Rules())),
        services.Origin("1"),
    )
    estimate = services.preview(work, origin).estimate
    run = runs.start_work(work, origin)
    runs.PATIENCE_SECONDS = 1200
    runs.work(origin.owner)
    run.refresh_from_db()
    assert run.has_report, run.cause
    return Quote(float(estimate.likely_cost), float(estimate.most_cost), float(run.cost))


def quotes(part: str, provider: FakeProvider) -> Iterator[Quote]:
    for number in range(CASES[part]):
        case, sequel = Case.drawn(part, number), SEQUELS[number % len(SEQUELS)]
        provider.respond = Model(case)
        # Half of the automatic runs have only a run of one round to go by.
        quoted_and_run(case, case.comparison(), runs="auto" if part == "auto" and number % 2 else 1)
        comparison = {
            "edited": case.comparison(1),
            "against the last version": case.comparison(1, against_the_last=True),
            "more tasks": replace(case, tasks=case.tasks * 3 // 2).comparison(),
        }.get(sequel, case.comparison())
        rounds = "auto" if part == "auto" else 2 if part != "chat" else 3
        is_fresh = sequel == "fresh" or (part == "auto" and sequel == "more rounds")
        quote = quoted_and_run(case, comparison, runs=rounds, fresh=is_fresh)
        print(f"  {case.name}, {sequel}: ${quote.likely:.3f} for ${quote.real:.3f}", flush=True)
        yield quote


def report(by_part: dict[str, list[Quote]], targets: Targets) -> None:
    if fixed := [each for part in by_part.keys() - {"auto"} for each in by_part[part]]:
        errors = [abs(each.likely / each.real - 1) for each in fixed]
        share = sum(error <= 0.25 for error in errors) / len(errors)
        targets.at_least(f"within 25%, of {len(errors)} runs with fixed rounds", share, 0.9)
        print(f"  median error {median(errors):.0%}, largest {max(errors):.0%}")
    if auto := by_part.get("auto"):
        ratio = sum(each.likely for each in auto) / sum(each.real for each in auto)
        targets.at_most(f"likely ÷ real under auto ({ratio:.2f}), from 1", abs(ratio - 1), 0.15)
    every = [each for found in by_part.values() for each in found]
    targets.at_most("runs that cost more than their most", sum(q.real > q.most for q in every), 0)


def main() -> int:
    clear_provider_variables(pytest.MonkeyPatch())
    for name in [name for name in os.environ if name.startswith("SKILLEVAL_")]:
        del os.environ[name]
    parts, targets = sys.argv[1:] or list(CASES), Targets()
    if "client" in parts:
        os.environ["PATH"] = f"{clients.installed_clients()}{os.pathsep}{os.environ['PATH']}"
    with FakeProvider() as provider, tempfile.TemporaryDirectory() as home:
        os.environ.update(provider.env, SKILLEVAL_HOME=home)
        provider.requests = deque(maxlen=0)
        boot(may_migrate=True)
        report({part: list(quotes(part, provider)) for part in parts}, targets)
    return targets.exit_code


if __name__ == "__main__":
    sys.exit(main())
