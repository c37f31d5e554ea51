"""Reads a criteria.json as a rubric."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Annotated

from pydantic import Field

from evals.formats.findings import quoted
from evals.formats.suites.tasks.reader import ASSERTION_KEYS
from evals.formats.syntax.document import UNREVIEWED, Document, keys_of
from evals.formats.syntax.fields import Entry, Name, Number
from judges.rubric import MINIMUM_DELTA, PASS_THRESHOLD
from judges.tasks import Dimension, Rubric
from judges.values import Text

CORE_DIMENSIONS = {
    "correctness": "The work does what the task asks, edge cases and failures included.",
    "skill_adherence": "The work follows the skill's patterns, rules and workflow.",
    "code_quality": "The code is clear, well structured and free of needless repetition.",
    "test_coverage": "Meaningful tests cover the new behaviour and the ways it can fail.",
    "documentation": "Public interfaces and non-obvious decisions are explained.",
}
_MISPLACED = dict.fromkeys(
    [*ASSERTION_KEYS, "assertions", "expectations"], "Make it a dimension or a checklist item"
)


class Criterion(Entry):
    name: Name
    max_score: Annotated[Number, Field(gt=0, le=100)]
    description: Text = ""


class _Weighted(Criterion):
    name: Name = Field(validation_alias="id")
    max_score: Annotated[Number, Field(gt=0, le=100)] = Field(validation_alias="weight")


class Criteria(Entry):
    context: Text = ""
    dimensions: list[Criterion] = []
    checklist: list[Criterion] = []
    criteria: list[_Weighted] = []
    pass_threshold: Annotated[Number, Field(ge=0, le=100)] = PASS_THRESHOLD
    minimum_delta: Annotated[Number, Field(ge=-100, le=100)] = MINIMUM_DELTA


def read_rubric(document: Document) -> Rubric | None:
    keys = keys_of(Criteria)
    document.check_for_draft_mark()
    document.check_keys(
        (),
        [*keys, "type", "name", "total", UNREVIEWED],
        "the file",
        vital=keys,
        misplaced=_MISPLACED,
    )
    criteria = document.read(Criteria, (), "the file")
    if criteria is None:
        return None
    if criteria.criteria and not (criteria.dimensions or criteria.checklist):
        return _rubric(criteria, _out_of_100(criteria.criteria))
    if bool(criteria.dimensions) == bool(criteria.checklist):
        problem = "the file needs either `dimensions` or `checklist`"
        document.error((), problem, "Give exactly one, as a list of `name` and `max_score`")
        return None
    key = "dimensions" if criteria.dimensions else "checklist"
    items = criteria.dimensions or criteria.checklist
    # Tessl takes the scores of its checklists as weights.
    items = _out_of_100(items) if document.at(("type",)) == "weighted_checklist" else items
    _check_items(document, key, items)
    return _rubric(criteria, items)


def _out_of_100(items: Sequence[Criterion]) -> list[Criterion]:
    if math.isclose(total := math.fsum(item.max_score for item in items), 100):
        return list(items)
    return [item.model_copy(update={"max_score": 100 * item.max_score / total}) for item in items]


def _rubric(criteria: Criteria, items: Sequence[Criterion]) -> Rubric:
    return Rubric(
        dimensions=tuple(map(_dimension, items)),
        guidance=criteria.context,
        pass_threshold=criteria.pass_threshold,
        minimum_delta=criteria.minimum_delta,
    )


def _dimension(item: Criterion) -> Dimension:
    description = item.description.strip() or CORE_DIMENSIONS.get(item.name, item.name)
    return Dimension(name=item.name, description=description, max_score=item.max_score)


def _check_items(document: Document, key: str, items: list[Criterion]) -> None:
    # A judge may echo a name in another letter case, so names must differ by more than that.
    uses: Counter[str] = Counter()
    keys = keys_of(Criterion)
    for index, item in enumerate(items):
        known = [*keys, "category"]
        document.check_keys(
            (key, index), known, quoted(item.name), vital=keys, misplaced=_MISPLACED
        )
        uses[item.name.casefold()] += 1
        if uses[item.name.casefold()] == 2:
            document.error(
                (key, index), f"the name {quoted(item.name)} is used twice", "Rename one"
            )
        if not item.description.strip() and item.name not in CORE_DIMENSIONS:
            problem = f"{quoted(item.name)} has no description, so the judge sees only its name"
            document.warn((key, index), problem, "Add a `description`")
    total = math.fsum(item.max_score for item in items)
    if not math.isclose(total, 100):
        problem = f"the `max_score` values add up to {total:.10g}"
        document.error((key,), problem, "Make them add up to 100")
    names = {item.name for item in items}
    missing = [name for name in CORE_DIMENSIONS if name not in names]
    if key == "dimensions" and missing:
        fix = "Add them under exactly these names, or use `checklist` for a rubric of your own"
        document.error((key,), f"`dimensions` lacks {', '.join(missing)}", fix)
