"""This module renders a pair's evidence for a terminal, from local records or a server's."""

from collections.abc import Iterator
from dataclasses import replace

from rich.console import RenderableType
from rich.text import Text

from evals.numbers import counted, points
from evals.plans.scores import NOT_COUNTED
from evals.reports.evidence.schema import AnswerEntry, ArmEntry, JudgementEntry, PairEntry
from evals.reports.render.terminal import Quotation, plain
from judges.naming import with_names
from judges.pairs import Side

ABRIDGED_CHARACTERS = 600
_STOPS = {"cut-off": ", cut off", "refused": ", refused"}


def abridged(pair: PairEntry) -> Iterator[RenderableType]:
    """Give enough of it to see what happened."""
    for part in render(pair):
        if isinstance(part, Quotation) and len(part.text) > ABRIDGED_CHARACTERS:
            left_out = counted(len(part.text) - ABRIDGED_CHARACTERS, "more character")
            yield replace(part, text=f"{part.text[:ABRIDGED_CHARACTERS]}… [{left_out}]")
        else:
            yield part


def render(pair: PairEntry) -> Iterator[RenderableType]:
    result = pair.status if pair.score is None else points(pair.score)
    noun = "extra pair" if pair.extra else "round"
    yield _line(f"{pair.task_id}, {noun} {pair.round}: {result} (run {pair.run_id})", "bold")
    yield Quotation(pair.reason)
    if pair.pruned:
        yield _line("It was pruned: its answers, files and judgements were dropped.", "yellow")
    yield from _section("Prompt")
    yield Quotation(pair.prompt)
    for side, arm in pair.arms.items():
        yield from _arm(side, arm, is_pruned=pair.pruned)
    for judgement in pair.judgements:
        yield from _judgement(judgement, pair)
    yield Text()


def _line(text: str, style: str = "") -> Text:
    """Keep text on one line, so that a model's words cannot pass for a heading."""
    return plain(" ".join(text.split()), style)


def _item(text: str, style: str = "") -> Quotation:
    return Quotation(" ".join(text.split()), style, margin="  ")


def _section(title: str) -> Iterator[RenderableType]:
    yield Text()
    yield _line(title, "bold")


def _arm(side: Side, arm: ArmEntry, *, is_pruned: bool) -> Iterator[RenderableType]:
    stop = _STOPS.get(arm.answer.stop, "") if arm.answer else ""
    yield from _section(f"With {arm.label} (the {side}){stop}")
    if arm.answer:
        yield from _answer(arm.answer)
    if arm.error or not (arm.answer or is_pruned):
        yield _item(arm.error or "Not answered.", "yellow")
    for check in arm.checks:
        words = f"{'✓' if check.passed else '✗'} {check.requirement}"
        if check.counts:
            yield _item(words, "green" if check.passed else "red")
        else:
            yield _item(f"{words} ({NOT_COUNTED})", "dim")
        yield Quotation(check.detail)


def _answer(answer: AnswerEntry) -> Iterator[RenderableType]:
    for action in answer.actions:
        ending = f" ({action.ending})" if action.ending else ""
        if action.kind == "user":
            yield from (_item("To the user:", "cyan"), Quotation(action.text))
            yield _item("The user:", "cyan")
        elif action.kind in ("command", "tool"):
            yield _item(f"{action.kind.capitalize()}{ending}:", "cyan")
            yield Quotation(action.text, "cyan", margin="    > ")
        else:
            yield _item(f"{action.kind.capitalize()}: {action.text}{ending}", "cyan")
        yield Quotation(action.output)
    if answer.diff is not None:
        yield _item("Changes:" if answer.diff else "It changed no file.", "cyan")
        yield Quotation(answer.diff)
    for file in answer.files:
        facts = ["" if file.size is None else counted(file.size, "byte"), file.problem]
        yield _item(f"File: {file.path} ({'; '.join(filter(None, facts))})", "cyan")
        yield Quotation(file.text)
    for page in answer.pages:
        yield _item(f"Page: {page.path}", "cyan")
        yield Quotation("\n".join(filter(None, [page.text, page.problem])))
    if answer.diff is not None or answer.actions or answer.pages:
        yield _item("Final message:", "cyan")
    yield Quotation(answer.text or "(empty)")


def _judgement(judgement: JudgementEntry, pair: PairEntry) -> Iterator[RenderableType]:
    names = {side: f"the answer with {arm.label}" for side, arm in pair.arms.items()}
    own, other = names[judgement.side], names[judgement.side.other]
    if judgement.winner:
        result = "a tie"
        if judgement.winner != "tie":
            result = f"{names[judgement.winner]} wins by {judgement.margin:g}"
        yield from _section(f"Shown {own} first, the judge said: {result}")
        yield Quotation(with_names(judgement.rationale or "", own, other))
    elif judgement.dimensions:
        yield from _section(f"Grades of {own}")
        for mark in judgement.dimensions:
            yield _item(f"{mark.label}: {mark.score:.4g} of {mark.max:.4g}")
            yield Quotation(mark.rationale)
    else:
        yield from _section(f"Judgement of {own}")
        yield _item(judgement.error, "yellow")
