"""One pair of a run: what was sent, both answers, the judgements and the assertions."""

from dataclasses import dataclass

from django.db.models import F
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from evals import documents
from evals.engine.records import StoredRun
from evals.kinds.comparison.grades import grade_of
from evals.models import Call, Run, Step
from evals.models.texts import unpack
from evals.plans.results import Answered, StepKind
from evals.plans.scored_plan import ScoredPlan
from evals.plans.scores import TaskResult
from evals.providers.messages import Reply, Request
from judges import pairwise, rubric
from judges.pairs import Side
from judges.tasks import Dimension
from judges.values import Value
from skilleval_web.pages.navigation import is_htmx, query_parameter


@dataclass(frozen=True)
class ShownStep:
    """This is one step of the pair, as its page shows it."""

    plan: ScoredPlan
    step: Step
    result: Value | None
    # This is the first request, as it is stored with its call.
    sent: Request | None
    calls: list[Call]

    @property
    def label(self) -> str:
        return self.plan.label_of(Side(self.step.side))

    @property
    def name(self) -> str:
        """The name of the skill that the arm was given, if the run asked for its answer."""
        if self.plan.first_request(self.step.pair.task, Side(self.step.side)) is None:
            return ""
        run = self.step.run
        return str(
            (run.baseline if self.step.side == Side.BASELINE else run.candidate) or "no skill"
        )

    @property
    def winner(self) -> str:
        """The judge knew the arms only as A and B."""
        assert isinstance(self.result, pairwise.Judgement)
        first = Side(self.step.side)
        side = {"A": first, "B": first.other}.get(self.result.winner)
        return self.plan.label_of(side) if side else ""

    @property
    def marks(self) -> list[tuple[Dimension, rubric.Mark]]:
        assert isinstance(self.result, rubric.Grading)
        dimensions = rubric.rubric_of(self.step.pair.task).dimensions
        return list(zip(dimensions, self.result.dimensions, strict=True))

    @property
    def unusable_replies(self) -> list[Reply]:
        replies = [call.reply for call in self.calls if call.reply and not call.usable]
        return [documents.load(Reply, reply) for reply in unpack(replies)]

    @property
    def is_reused(self) -> bool:
        return any(call.paid_by_id != self.step.run_id for call in self.calls)


def evidence_page(request: HttpRequest, run_id: str, task_index: int) -> HttpResponse:
    run = scored_run_or_404(run_id)
    plan = run.scored_plan
    records = StoredRun(run)
    if not (regular := records.pairs_of_task(task_index)):
        raise Http404
    pairs = [*regular, *(each for each in records.extra_pairs if each.task_index == task_index)]
    pair = next(
        (each for each in pairs if str(each.round) == query_parameter(request, "round")), pairs[0]
    )
    result = TaskResult(task_index, pair.task, regular, run.rounds, plan.scale)
    grade = grade_of(plan, result)
    steps = list(run.steps.filter(pair=pair.id).select_related("pair").order_by("side"))
    is_pruned = any(step.state == Step.State.DONE and not step.result for step in steps)
    shown = [] if is_pruned else _shown(plan, steps)
    context = {
        "run": run,
        "result": result,
        "pairs": pairs,
        "pair": pair,
        "grade": grade,
        "lines": grade and [*grade.dimensions, grade.total],
        "answers": [each for each in shown if each.step.kind == StepKind.ANSWER],
        "judgements": [each for each in shown if each.step.kind == StepKind.JUDGEMENT],
        "judgement_template": f"runs/judgements/{plan.scorer.name}.html",
        "is_pruned": is_pruned,
        "is_inline": is_htmx(request),
    }
    return render(
        request, "runs/_evidence.html" if is_htmx(request) else "runs/evidence.html", context
    )


def scored_run_or_404(run_id: str) -> Run:
    run = get_object_or_404(Run.objects.with_names(), pk=run_id)
    if not isinstance(run.plan, ScoredPlan):
        raise Http404
    return run


def _shown(plan: ScoredPlan, steps: list[Step]) -> list[ShownStep]:
    """An agent's later requests only repeat its transcript, so they are not loaded."""
    made = Call.objects.filter(steps__in=steps).annotate(step=F("steps")).order_by("created_at")
    calls: dict[int, list[Call]] = {step.pk: [] for step in steps}
    for call in made.defer("request", "observations"):
        calls[call.step].append(call)
    firsts = Call.objects.filter(pk__in=[each[0].pk for each in calls.values() if each])
    requests = unpack(dict(firsts.values_list("pk", "request")))
    shown = []
    for step in steps:
        own = calls[step.pk]
        request = requests[own[0].pk] if own else None
        sent = documents.load(Request, request) if request else None
        is_answer = step.kind == StepKind.ANSWER
        if is_answer and step.error and not sent:
            sent = plan.first_request(step.pair.task, Side(step.side))
        shape = Answered if is_answer else plan.judge_scorer.judgement_type
        result = documents.load(shape, unpack(step.result)) if step.result else None
        shown.append(ShownStep(plan, step, result, sent, own))
    return shown
