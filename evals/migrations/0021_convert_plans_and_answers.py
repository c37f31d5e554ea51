"""Stored plans, answers and checks are rewritten in today's shapes."""

import logging
import re
from collections.abc import Iterable
from typing import Any

from django.apps.registry import Apps
from django.db import migrations

from evals.documents import UnreadableDocumentError
from evals.models.texts import Packer, TextUse, unpack, uses_of

Document = dict[str, Any]

_RETIRED = "its agent had tools that skilleval no longer has, so run it again"
_CALLS_OF_A_CLIENT = 100
_STATUSES = {
    "": "done",
    "refused": "refused",
    "not installed": "not-installed",
    "started in the background": "in-background",
}

logger = logging.getLogger(__name__)


def _implied_scorer(plan: Document) -> Document:
    if plan["judge"] is None:
        return {"name": "assertions", "scale": {"limit": 3, "margin": 0.5, "level": 0.0015}}
    if plan["is_graded"]:
        scorer = {"name": "graded", "scale": {"limit": 100, "margin": 10, "level": 0.001}}
    else:
        scorer = {"name": "pairwise", "scale": {"limit": 3, "margin": 0.5, "level": 0.005}}
    return scorer | {"judge_model": plan["judge"]}


def _from_format_1(kind: str, plan: Document) -> Document:
    """That release had one shape of plan for every kind of run."""
    match kind:
        case "triggers":
            return {**plan, **plan["offer"]}
        case "draft":
            return plan | {
                "spec": plan["brief"],
                "instructions": plan["arms"]["candidate"]["system"],
            }
        case "comparison":
            agent = plan["agents"]
            agent_ids = agent["task_ids"] if agent else []
            chat_ids = [task["id"] for task in plan["tasks"] if task["id"] not in agent_ids]
            chat = {"name": "chat", "task_ids": chat_ids, "arms": plan["arms"]}
            runners = [chat, {"name": "agent", **agent}] if agent else [chat]
            return plan | {"runners": runners, "scorer": _implied_scorer(plan)}
    return plan | {"scorer": _implied_scorer(plan), "fixed_answers": plan["given"]}


def _split(rules: Document) -> Document:
    """The sandbox and the limits were fields of the rules."""
    kind = "container" if rules.get("in_containers") else "bubblewrap"
    sandbox = {"kind": kind if rules.get("sandboxed", True) else "none"}
    sandbox |= {name: rules.get(name, "") for name in ("toolchain", "image")}
    limits = {n: rules[n] for n in ("max_turns", "max_seconds", "command_seconds") if n in rules}
    return {
        "sandbox": sandbox,
        "limits": limits,
        "allowed_commands": rules.get("allowed_commands", []),
    }


def _arms(owner: Document, model: str) -> Document:
    files = owner.get("skill_files", {})
    return {
        side: arm | {"model": model, "files": files.get(side, {})}
        for side, arm in owner["arms"].items()
    }


def _runner(runner: Document, model: str) -> Document:
    runner = runner | {"arms": _arms(runner, model)}
    if client := runner.get("client"):
        runner |= _split(client["rules"]) | {"toolchain_hash": client.get("toolchain_hash", "")}
        runner["limits"]["max_turns"] = _CALLS_OF_A_CLIENT
    elif runner["name"] == "agent":
        runner |= _split(runner["rules"])
        runner["why_retired"] = _RETIRED if runner.get("tools_version", 1) == 1 else ""
    return runner


def _action(old: Document) -> Document:
    ending = old.get("ending", "")
    action = {"kind": old["kind"], "text": old["text"], "output": old.get("output", "")}
    if found := re.fullmatch(r"exit code (-?\d+)", ending):
        return action | {"status": "exited", "exit_code": int(found[1])}
    if found := re.fullmatch(r"stopped at the limit of (.+)", ending):
        return action | {"status": "stopped", "limit_met": found[1]}
    return action | {"status": _STATUSES.get(ending, "unfinished")}


def _convert_answer(answer: Document) -> None:
    if actions := answer.get("actions"):
        answer["masked_actions"] = [_action(each) for each in actions]
        answer["actions"] = [
            _action(each) | {"text": each.get("unmasked") or each["text"]} for each in actions
        ]


def _mark_hidden_tests(checks: Iterable[Document]) -> None:
    for check in checks:
        requirement = unpack(check["requirement"])
        check["is_of_hidden_tests"] = requirement.startswith("must pass the hidden tests: ")


def converted_plan(kind: str, plan: Document) -> Document:
    if "_version" not in plan:
        plan = _from_format_1(kind, plan)
    plan["_version"] = 1
    if "runners" in plan:
        plan["runners"] = [_runner(each, plan["model"]) for each in plan["runners"]]
    if kind == "triggers":
        plan["arms"] = _arms(plan, plan["model"])
    if client := plan.get("asked_client"):
        plan["sandbox"] = _split(client["rules"])["sandbox"]
    if checker := plan.get("checker"):
        checker["sandbox"] = _split(checker["rules"])["sandbox"]
    if images := plan.get("images"):
        images["needs_the_default_image"] = images["needs_the_usual_one"]
    for pair in plan.get("fixed_answers", ()):
        for answer in pair.values():
            _convert_answer(answer)
    for pair in plan.get("fixed_checks", ()):
        for checks in pair.values():
            _mark_hidden_tests(checks)
    return plan


def _convert_results(apps: Apps, run_id: str) -> None:
    """Long texts stay where they are, as only the short fields around them change."""
    steps = apps.get_model("evals", "Step").objects
    answered = steps.filter(run=run_id, kind="answer", result__isnull=False)
    for pk in list(answered.values_list("pk", flat=True)):
        result = steps.get(pk=pk).result
        _convert_answer(result["answer"])
        _mark_hidden_tests(result["checks"])
        steps.filter(pk=pk).update(result=result)
    pairs = apps.get_model("evals", "Pair").objects
    for pair in pairs.filter(run=run_id, outcome__isnull=False):
        for checks in pair.outcome["checks"].values():
            _mark_hidden_tests(checks)
        pair.save(update_fields=["outcome"])
    for earlier in apps.get_model("evals", "EarlierResult").objects.filter(run=run_id):
        for step in earlier.data["steps"]:
            if step["result"]:
                _convert_answer(step["result"]["answer"])
        earlier.save()


def _convert_run(apps: Apps, run_id: str, kind: str) -> None:
    stored = apps.get_model("evals", "FrozenPlan").objects.filter(run=run_id)
    plan = converted_plan(kind, unpack(stored.get().data))
    packer = Packer()
    packed = packer.pack_fields(plan)
    packer.save()
    stored.update(data=packed)
    TextUse.objects.filter(run=run_id, is_evidence=False).delete()
    TextUse.objects.bulk_create(uses_of(run_id, packed, is_evidence=False))
    if (
        plan.get("checker")
        or len(plan.get("runners", ())) > 1
        or kind in ("rematch", "judge-check")
    ):
        _convert_results(apps, run_id)


def convert_runs(apps: Apps, _: object) -> None:
    plans = apps.get_model("evals", "FrozenPlan").objects
    for run_id, kind in list(plans.values_list("run", "run__kind")):
        try:
            _convert_run(apps, run_id, kind)
        except (UnreadableDocumentError, LookupError, TypeError, AttributeError) as error:
            # One damaged run must not keep all the others from opening.
            logger.warning("Run %s is damaged, and is left as it is: %r", run_id, error)
    # These hold hashes of the old shapes, and are made anew when they are next read.
    apps.get_model("evals", "RunStats").objects.all().delete()


def convert_searches(apps: Apps, _: object) -> None:
    for batch in apps.get_model("evals", "Batch").objects.filter(search__isnull=False):
        batch.search["rules"] |= _split(batch.search["rules"])
        batch.save(update_fields=["search"])


def fill_failure_codes(apps: Apps, _: object) -> None:
    """No finished run's result depends on any other code."""
    never_began = "it was cut off before any text"
    failed = apps.get_model("evals", "Step").objects.filter(state="failed")
    failed.filter(error__startswith=never_began).update(failure="never-began")
    for earlier in apps.get_model("evals", "EarlierResult").objects.all():
        for step in earlier.data["steps"]:
            step["failure"] = "never-began" if step["error"].startswith(never_began) else ""
        earlier.save()


class Migration(migrations.Migration):
    dependencies = [("evals", "0020_failure_codes")]

    operations = [
        migrations.RunPython(step) for step in (convert_runs, convert_searches, fill_failure_codes)
    ]
