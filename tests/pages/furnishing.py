"""Records of every kind, made by the real engine, and the pages that show them."""

from evals.engine.runs import control
from evals.engine.storage.versions import store_skill
from evals.formats.trigger_set import Query
from evals.kinds.comparison.planning.request import comparison_request
from evals.kinds.generation.draft import DraftSpec
from evals.kinds.generation.plan import draft_request
from evals.kinds.generation.queries import queries_request
from evals.kinds.triggers.plan import triggers_request
from evals.kinds.triggers.steps import SkillListing
from evals.models import Review
from evals.plans.options import Options
from evals.plans.rules import Rules
from evals.plans.work import SkippedSkill, Work
from evals.portfolio.alerts import raise_alert, rematch
from evals.services import Origin
from judges.pairs import Side
from skilleval_web import judge_labels
from tests.support import graded, library, planted, searching
from tests.support.fake_provider import Fail
from tests.support.made_work import run_that_made
from tests.support.runs import MODELS, evaluate, start, start_run, start_work, work

MARKDOWN = "# Plan\n\n| a | b |\n|:-:|--:|\n| 1 | 2 |\n\n- `code` and **bold**\n\n" + "wide" * 60
TASKS = [
    {"id": f"task-{n}", "prompt": f"Question {n}?", "context": "A small team."} for n in range(6)
] + [{"id": "checked", "prompt": "Hi", "assertions": {"must_contain": ["quality 3"]}}]


def respond(seen):
    if seen.system.startswith("You write ") or "load_skill" in seen.tools:
        return library.acting(seen)
    if seen.tools or "<rubric" in seen.text:
        return graded.grading()(seen)
    if seen.is_judge:
        return planted.judgement(seen) if "QUALITY" in seen.text else planted.verdict("A")
    if "Break" in seen.text:
        return Fail(400)
    quality = 1 if "Question 0" in seen.text else planted.qualities(planted.answer(seen))[0]
    return f"{MARKDOWN}\n\nAn answer of QUALITY {quality}."


def done(job):
    run = start_run(job, Origin())
    work()
    run.refresh_from_db()
    return run


def furnish(provider):
    """Each page's address, by a name."""
    provider.respond, options = respond, Options(**MODELS)
    first = evaluate(planted.comparison(TASKS, quality=3), runs=2).run
    second = evaluate(planted.comparison(TASKS, quality=1), runs=2).run
    evaluate(planted.comparison(TASKS, quality=3), runs=2, model="gpt-6.1-terra")
    versus = evaluate(planted.comparison(TASKS, {"quality": 3}, quality=1)).run
    rematches = {side: done(rematch(first, second, side)).id for side in Side}
    raise_alert(first, second, rematches)
    Review.objects.create(pair=first.pairs.get(task_index=1, round=1), reviewer="x", winner="tie")
    for quality in (65, 87):
        coding = evaluate(graded.graded_comparison(name="coder", quality=quality), runs=2).run
    sheets = run_that_made(name="sheets").run
    broken = [{"id": "fine", "prompt": "Hi"}, {"id": "broken", "prompt": "Break"}]
    incomplete = evaluate(planted.comparison(broken, name="flaky")).run
    unproven = evaluate(planted.comparison(3, name="long-" * 12 + "name", quality=1)).run
    files, rival = (
        planted.comparison().candidate,
        SkillListing(name="rival", description="Does logs."),
    )
    queries = [Query(text=f"Do {word}", should_trigger=True) for word in ("Greets", "logs")]
    triggers = done(triggers_request(files, queries, [rival], options))
    draft = done(draft_request(files, DraftSpec(name="draft", kind="chat", count=5), options))
    drafted_queries = done(queries_request(files, options))
    judge = done(judge_labels.judge_check(None, False, options.changed(runs=1)).requests[0])
    jobs = [
        comparison_request(planted.comparison(name=name, quality=quality), options, Rules())
        for name, quality in (("helpful", 3), ("harmful", -3))
    ]
    bare = SkippedSkill(skill="bare", status="not-measured", reason="It has no suite.")
    batch = start_work(Work(jobs, [bare]), Origin())
    work()
    provider.respond = searching.acting(searching.appending("Add QUALITY 3."))
    search = searching.start(comparison=planted.comparison(searching.TASKS, name="weak", quality=0))
    work()
    steps = {run.kind: run for run in search.all_runs().order_by("created_at")}
    bare_id = store_skill(planted.comparison(name="bare").candidate).skill_id
    paused = start(planted.comparison(name="dear"), max_cost=5)
    control.pause(paused, "It was interrupted.")
    skill = f"/skills/{first.candidate.skill_id}"
    runs = {
        **{"helps": first, "versus": versus, "coding": coding, "incomplete": incomplete},
        **{"unproven": unproven, "triggers": triggers, "draft": draft, "judge": judge},
        "paused": paused,
        "queries": drafted_queries,
        **steps,
    }
    return {
        "portfolio": "/",
        "no-match": "/?q=nothing",
        "models": "/portfolio/models",
        "remeasure": "/portfolio/remeasure",
        "upload": "/upload?starter",
        "judges": "/judges",
        "skill": skill,
        "skill-graded": f"/skills/{coding.candidate.skill_id}",
        "skill-bare": f"/skills/{bare_id}",
        "version": f"{skill}/versions/1",
        "compare": f"{skill}/compare?a=1&b=2",
        "compare-unrun": f"{skill}/compare?a=1&b=3",
        **{name: f"{skill}/versions/2/{name}" for name in ("edit", "measure")},
        **{name: f"{skill}/{name}" for name in ("draft", "triggers", "watch", "delete")},
        "suite": f"/suites/{first.suite_id}",
        "suite-draft": f"/suites/{draft.suite_id}",
        "draft-queries": f"{skill}/triggers/draft",
        "suite-edit": f"/suites/{draft.suite_id}/edit",
        "suite-add-task": f"/suites/{first.suite_id}/add-task",
        "runs": "/runs",
        **{f"run-{name}": f"/runs/{run.id}" for name, run in runs.items()},
        "run-again": f"/again/{versus.id}",
        "run-rematch": f"/runs/{rematches[Side.CANDIDATE]}",
        "batch": f"/batches/{batch.id}",
        "search": f"/batches/{search.id}",
        "skill-searched": f"/skills/{steps['proof'].candidate.skill_id}",
        "improve": f"{skill}/improve",
        "compare-runs": f"/runs/{versus.id}/compare?with={first.id}",
        "review": f"/runs/{first.id}/review",
        "evidence": f"/runs/{first.id}/tasks/6",
        "evidence-coding": f"/runs/{coding.id}/tasks/0",
        "evidence-files": f"/runs/{sheets.id}/tasks/0",
        "review-files": f"/runs/{sheets.id}/review",
        "evidence-unscored": f"/runs/{incomplete.id}/tasks/1",
        "evidence-judge": f"/runs/{judge.id}/tasks/0",
        "operations": "/team/operations",
        **{name: f"/team/{name}" for name in ("spend", "policy", "tokens", "members", "password")},
    }
