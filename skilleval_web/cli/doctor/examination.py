"""The checks are made in turn, and each result is printed as it comes."""

from collections.abc import Iterator

from rich.console import Console
from rich.text import Text

from evals.numbers import counted
from evals.plans.options import Options
from evals.plans.results import GATE_FAILED, PASSED
from evals.plans.rules import Rules
from judges.values import printable
from skilleval_web.cli.config import folder_prices
from skilleval_web.cli.django_setup import has_records, start_django
from skilleval_web.cli.doctor.machine import check_machine
from skilleval_web.cli.doctor.records import check_database, check_workers
from skilleval_web.cli.doctor.results import Result, Status

_COLOURS = {Status.OK: "green", Status.NOTE: "yellow", Status.PROBLEM: "red"}


def examine(options: Options, rules: Rules, *, calls: bool) -> int:
    start_django()
    out, problems = Console(soft_wrap=True, highlight=False), 0
    for status, subject, detail in _results(options, rules, calls=calls):
        line = f"{subject:<13}{' '.join(printable(detail).split())}"
        out.print(Text.assemble((f"{status:<9}", _COLOURS[status]), line))
        problems += status is Status.PROBLEM
    outcome = f"Found {counted(problems, 'problem')}." if problems else "Found no problem."
    out.print(f"\n{outcome}{'' if calls else ' No model was called, so no key was tried.'}")
    return GATE_FAILED if problems else PASSED


def _results(options: Options, rules: Rules, *, calls: bool) -> Iterator[Result]:
    from evals.models import Policy
    from skilleval_web.cli.doctor.providers import check_models

    database = check_database()
    is_open = has_records() and database.status is Status.OK
    policy = (Policy.current() if is_open else Policy()).with_prices(folder_prices())
    yield from check_models(options, policy, calls=calls)
    yield from check_machine(rules, options.runner)
    yield database
    yield from check_workers(has_database=is_open)
