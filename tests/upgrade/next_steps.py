"""These are the things that a user does next with stored records.

The release takes each step when its snapshot is made, and the tests take it again. No step depends
on another, so a test can run alone.
"""

import json
import re
from datetime import datetime
from urllib.parse import urlsplit

from tests.support.commands import PAUSE_FOR_A_SERVER, wait_for


def take(deployment, step):
    """This gives the step's outcome, with the requests that it sent to the model."""
    arguments = dict(step)
    action = ACTIONS[arguments.pop("action")]
    outcome = action(deployment, **arguments)
    return outcome | {"requests": take_requests(deployment)}


def take_requests(deployment):
    """This gives the requests since it was last asked. They are sorted, since calls overlap."""
    requests = [request_of(seen) for seen in deployment.provider.requests]
    deployment.provider.requests.clear()
    return sorted(requests, key=lambda request: json.dumps(request, sort_keys=True))


def request_of(seen):
    return {"path": urlsplit(seen.target).path, "body": _without_breakpoint(seen)}


def _without_breakpoint(seen):
    """A cache mark changes what a request costs, and nothing that the model reads."""
    first, *rest = seen.body.get("messages") or [{}]
    if first.get("role") != "system":
        return seen.body
    return seen.body | {"messages": [first | {"content": seen.system}, *rest]}


def carry_on(deployment, path):
    return _result(deployment, path)


def resume_by_command(deployment, path):
    deployment.run(f"resume {path.rpartition('/')[2]}")
    return _result(deployment, path)


def resume_by_api(deployment, path, **query):
    deployment.api.post(f"{path}/resume", params=query).raise_for_status()
    return _result(deployment, path)


def resume_search(deployment, path):
    """The runs of its later stages get random ids."""
    return json.loads(re.sub(r'"[0-9a-f]{12}"', '""', json.dumps(resume_by_api(deployment, path))))


def add_rounds(deployment, run, rounds):
    return _press(deployment, run, action="add-rounds", rounds=rounds)


def retry_unscored(deployment, run):
    return _press(deployment, run, action="retry")


def repeat(deployment, command, exit_code):
    return {"report": _without_ids(deployment.json(command, exit_code))}


def extend_history(deployment, command, skill):
    deployment.run(command)
    return {"history": deployment.json(f"history {skill}")}


def check_judge_again(deployment, command):
    """A judge check never reuses a call, so it is not like the other repeated commands."""
    return repeat(deployment, command, exit_code=0)


def submit_again(deployment, route, files, fields, key):
    same = deployment.submit(route, files, fields, key)
    other = deployment.submit(route, files, fields | {"runs": 2}, key)
    return {
        "status": same.status_code,
        "id": same.json().get("id"),
        "status_of_other_content": other.status_code,
    }


def measure_from_page(deployment, skill, page, form):
    browser, address = deployment.browser, f"{page}/versions/1/measure"
    browser.open(address)
    detail = deployment.ended(browser.post(address, action="start", **form).url.path)
    return {
        "report": _without_ids(detail["report"]),
        "versions": [each["digest"] for each in deployment.listed(f"/skills/{skill}/versions")],
        "suites": sorted(browser.addresses_on(page, r"/suites/\d+")),
    }


def let_watch_check(deployment, skill, clock, decline):
    known = {alert["id"] for alert in deployment.listed("/alerts")}
    deployment.model.decline = decline
    deployment.restart_at(clock)
    await_watch(deployment, skill, clock)
    alerts = [
        {
            "cause": alert["cause"],
            "reference": alert["before"],
            "report": _without_ids(deployment.get(f"/runs/{alert['after']}/report")),
        }
        for alert in deployment.listed("/alerts")
        if alert["id"] not in known
    ]
    return {"alerts": alerts}


def await_watch(deployment, skill, clock):
    """This waits until the check that is due has been made, and followed up."""

    def has_checked():
        watch = deployment.get(f"/skills/{skill}/watch")
        due_in = datetime.fromisoformat(watch["due_at"]) - datetime.fromisoformat(clock)
        return watch["stage"] == "idle" and due_in.days >= watch["every_days"]

    wait_for(has_checked, pause=PAUSE_FOR_A_SERVER)


def _press(deployment, run, **form):
    deployment.browser.open(f"/runs/{run}")
    deployment.browser.post(f"/steer/{run}", **form)
    return _result(deployment, f"/runs/{run}")


def _result(deployment, path):
    detail = deployment.ended(path)
    return {key: detail[key] for key in ("status", "exit_code", "progress", "report")}


def _without_ids(report):
    """A new run has a random id, and so has each run of a new batch."""
    kept = {key: value for key, value in report.items() if key != "id"}
    if "report" in kept:
        kept["report"] = _without_ids(kept["report"])
    if isinstance(kept.get("runs"), list):
        kept["runs"] = [_without_ids(run) for run in kept["runs"]]
    return kept


ACTIONS = {
    action.__name__: action
    for action in (
        *(carry_on, resume_by_command, resume_by_api, resume_search, add_rounds, retry_unscored),
        *(repeat, extend_history, check_judge_again),
        *(submit_again, measure_from_page, let_watch_check),
    )
}
