"""The report of a drafted suite."""

from evals.models import Run, Step
from evals.numbers import counted
from evals.providers.registry import display_name
from evals.reports import as_json, schema, wording
from evals.reports.gate import GateResult
from evals.reports.sheet import NO_VERDICT, PASSED, Sheet
from evals.reports.summary import Summary
from evals.runners.drafting import Draft

NOTE = "A model wrote it. Check that no task gives the skill's rules away before you rely on it."


def draft_of(run: Run) -> Draft | None:
    step = run.steps.filter(state=Step.State.DONE).first()
    return Draft.model_validate(step.result) if step else None


def sheet(summary: Summary) -> Sheet:
    plan, draft = summary.plan, draft_of(summary.run)
    assert plan.brief is not None
    if draft:
        tasks = counted(len(draft.suite(plan.brief.name).tasks), f"{plan.brief.kind} task")
        headline = f"Drafted {tasks} for {plan.subject}, marked unreviewed."
    elif summary.unscored:
        reason = summary.unscored[0].unscored_reason.partition(" failed: ")[2]
        headline = f"No suite was drafted for {plan.subject}: {reason}"
    else:
        headline = f"No draft for {plan.subject} yet: the run is {summary.run.status}."
    notes, gate = ([NOTE], []) if draft else ([], ["there is no draft"])
    return Sheet(
        subject=plan.subject,
        headline=headline,
        tone="" if draft else "warn",
        setup=f"Written by {display_name(plan.model)}.",
        notes=notes,
        cost=wording.cost(summary),
        exit_code=PASSED if draft else NO_VERDICT,
        data=lambda: schema.DraftReport.model_validate(
            {
                **as_json.common(summary, headline, GateResult(False, gate), notes),
                "skill_name": plan.subject,
                "files": draft.files if draft else {},
            }
        ),
    )
