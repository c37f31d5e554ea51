"""Runs whose answers have planted files, actions and checks, so that no sandbox is needed."""

import io
from base64 import b64encode
from unittest.mock import patch

from PIL import Image as Picture

from evals.evidence.actions import Action
from evals.evidence.answer import Answer, Answered, Rendering
from evals.kinds.comparison.plan import ComparisonPlan
from evals.plans.results import StepKind
from evals.providers.messages import Image
from evals.workspace.changes import Change, FileState
from judges.assertions import Check
from judges.pairs import Side
from tests.support import planted
from tests.support.runs import evaluate

HIDDEN_TESTS = "must pass the hidden tests"
TEST_OUTPUT = "AssertionError: B4 is a number, not a formula"
SKILL_PATH = "/skills/greeter/scripts/recalc.py"
SHEET = b"PK\x03\x04 a workbook \xff"
PAGE = b"<script>alert(1)</script>"


def chart(colour):
    Picture.new("RGB", (480, 160), colour).save(data := io.BytesIO(), "png")
    return Image(media_type="image/png", base64=b64encode(data.getvalue()).decode())


def made(*, passes, files=None, output=TEST_OUTPUT, text=""):
    """A file is given as its content, or as a `FileState`."""
    files = files or {"sales.xlsx": SHEET, "chart.png": b"\x89PNG raw", "site/index.html": PAGE}
    total = "=SUM(B2:B3) [bold]" if passes else "30"
    cells = ['A1: "Region"', 'B1: "Sales"', 'A2: "North"', "B2: 10", "B3: 20", f"B4: {total}"]
    renderings = [
        Rendering(path="sales.xlsx", text="\n".join(["Sheet Sales", *cells])),
        Rendering(path="chart.png", text="PNG image", images=(chart("teal" if passes else "tan"),)),
    ]
    page = Rendering(path="site/index.html", text="Drawn in a window.", images=(chart("navy"),))
    command = Action(kind="command", text=f"python {SKILL_PATH}", status="exited", exit_code=0)
    edit = Action(kind="edit", text="make.py")
    answer = Answer(
        text=f"{text}An answer of QUALITY {2 * passes}.",
        stop="finished",
        diff="+ a change",
        changes=tuple(
            Change.of(path, each if isinstance(each, FileState) else FileState("file", each))
            for path, each in files.items()
        ),
        renderings=tuple(each for each in renderings if each.path in files),
        pages=tuple(each for each in [page] if each.path in files),
        actions=(edit, command),
        masked_actions=(edit, command.model_copy(update={"text": "python …"})),
    )
    checks = (
        Check(requirement=HIDDEN_TESTS, passed=passes, detail="1 passed" if passes else output),
        Check(requirement="must run: recalc", passed=passes, counts=False),
    )
    return Answered(answer=answer, checks=checks)


def answering(candidate=None, baseline=None):
    """By default the baseline passes its hidden tests, and the candidate fails them."""
    answers = {
        Side.CANDIDATE: candidate or made(passes=False),
        Side.BASELINE: baseline or made(passes=True),
    }
    really_perform = ComparisonPlan.perform

    def perform(plan, step):
        return answers[step.side] if step.kind is StepKind.ANSWER else really_perform(plan, step)

    return patch.object(ComparisonPlan, "perform", perform)


def run_that_made(candidate=None, baseline=None, tasks=1, name="greeter", **options):
    with answering(candidate, baseline):
        return evaluate(planted.comparison(tasks, name=name), **options)
