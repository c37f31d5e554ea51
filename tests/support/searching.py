"""A writer of edits with known effects, and skills whose sections have known ones."""

import json

from evals import services
from evals.batches.report import build_report
from evals.batches.search.plan import search_work
from evals.plans.options import Options
from evals.plans.rules import Rules
from evals.services import Origin
from judges.choosing import Goal, is_held_out
from tests.support import planted
from tests.support.models import MODELS
from tests.support.runs import work

_IDS = [f"t{number}" for number in range(1, 40)]
SEEN = [each for each in _IDS if not is_held_out(each)][:5]
HELD_OUT = [each for each in _IDS if is_held_out(each)][:6]
# This is the smallest suite that a search takes.
TASKS = [{"id": each, "prompt": f"Question {each}?"} for each in SEEN + HELD_OUT]
SECTIONS = (
    "\n## Manners\nBe kind to all who write, whatever they ask about.\n"
    "\n## Method\nAdd QUALITY 2.\n"
    "\n## History\nThis skill was written long ago, for reasons now forgotten.\n"
)


def is_writer(seen):
    return seen.system.startswith("You improve a skill")


def appending(text):
    return {"summary": f"Say: {text}", "changes": [{"old": "", "new": text}]}


def acting(*edits, answer=planted.answer):
    """The planted model adds up every quality in its skill, so an edit can add or take some."""
    reply = json.dumps({"diagnosis": "It is too weak.", "edits": edits})
    others = planted.acting(answer)
    return lambda seen: reply if is_writer(seen) else others(seen)


def planned(goal="improve", comparison=None, **options):
    comparison = comparison or planted.comparison(TASKS, quality=0)
    return search_work(Goal(goal), comparison, Options(**MODELS | options), Rules())


def start(goal="improve", comparison=None, **options):
    return services.submit(planned(goal, comparison, **options), Origin())


def report_of(batch):
    batch.refresh_from_db()
    return json.loads(build_report(batch).json())


def search(goal="improve", comparison=None, **options):
    batch = start(goal, comparison, **options)
    work()
    return report_of(batch)
