"""One pair of a run: what was sent, both answers, the judgements and the assertions."""

from dataclasses import dataclass

from django.db.models import F
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from evals.engine.results import Answered
from evals.models import Call, Run, Step
from evals.plans.plan import Kind, Plan, Side
from evals.providers.messages import Request
from evals.reports.grades import Grade
from evals.reports.tasks import TaskResult
from judges import pairwise, rubric
from judges.tasks import Dimension
from judges.values import Value
from skilleval_web.pages.navigation import asked


@dataclass(frozen=True)
class Shown:
    step: Step
    result: Value | None
    # The first request, as it is stored with its call.
    sent: Request | None
    calls: list[Call]

    @property
    def label(self) -> str:
        return self.step.run.plan.label_of(Side(self.step.side))

    @property
    def name(self) -> str:
        """What the arm was given."""
        run = self.step.run
        if run.kind != Kind.COMPARISON:
            return ""
        return str(
            (run.baseline if self.step.side == Side.BASELINE else run.candidate) or "no skill"
        )

    @property
    def winner(self) -> str:
        """The judge knew the arms only as A and B."""
        assert isinstance(self.result, pairwise.Judgement)
        first = Side(self.step.side)
        side = {"A": first, "B": first.other}.get(self.result.winner)
        return self.step.run.plan.label_of(side) if side else ""

    @property
    def marks(self) -> list[tuple[Dimension, rubric.Mark]]:
        assert isinstance(self.result, rubric.Grading)
        dimensions = rubric.rubric_of(self.step.pair.task).dimensions
        return list(zip(dimensions, self.result.dimensions, strict=True))

    @property
    def unusable(self) -> list[Call]:
        return [call for call in self.calls if not call.usable]

    @property
    def is_reused(self) -> bool:
        return any(call.paid_by_id != self.step.run_id for call in self.calls)


def evidence_page(request: HttpRequest, run_id: str, task_index: int) -> HttpResponse:
    run = get_object_or_404(Run.objects.with_names(), pk=run_id)
    pairs = list(run.pairs.filter(task_index=task_index).order_by("round"))
    if not (pairs and run.plan.is_scored):
        raise Http404
    pair = next((each for each in pairs if str(each.round) == asked(request, "round")), pairs[0])
    result = TaskResult(task_index, pair.task, pairs, run.rounds, run.plan.scale)
    grade = (
        Grade(result, bool(run.baseline_id), ()) if run.plan.is_graded and result.outcomes else None
    )
    shown = _shown(run.plan, list(run.steps.filter(pair=pair).order_by("side")))
    context = {
        "run": run,
        "result": result,
        "pair": pair,
        "grade": grade,
        "lines": grade and [*grade.dimensions, grade.total],
        "answers": [each for each in shown if each.step.kind == Step.Kind.ANSWER],
        "judgements": [each for each in shown if each.step.kind == Step.Kind.JUDGEMENT],
        "is_inline": "HX-Request" in request.headers,
    }
    return render(
        request, "runs/_evidence.html" if context["is_inline"] else "runs/evidence.html", context
    )


def _shown(plan: Plan, steps: list[Step]) -> list[Shown]:
    """An agent's later requests only repeat its transcript, so they are not loaded."""
    made = Call.objects.filter(steps__in=steps).annotate(step=F("steps")).order_by("created_at")
    calls: dict[int, list[Call]] = {step.pk: [] for step in steps}
    for call in made.defer("request", "observations"):
        calls[call.step].append(call)
    firsts = Call.objects.filter(pk__in=[each[0].pk for each in calls.values() if each])
    requests = dict(firsts.values_list("pk", "request"))
    shown = []
    for step in steps:
        own = calls[step.pk]
        sent = Request.model_validate(requests[own[0].pk]) if own else None
        if step.kind == Step.Kind.ANSWER and step.error and not sent:
            sent = plan.answer_request(step.pair.task, Side(step.side))
        result = _shape(plan, step).model_validate(step.result) if step.result else None
        shown.append(Shown(step, result, sent, own))
    return shown


def _shape(plan: Plan, step: Step) -> type[Value]:
    if step.kind == Step.Kind.ANSWER:
        return Answered
    return rubric.Grading if plan.is_graded else pairwise.Judgement
