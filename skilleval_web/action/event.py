"""What GitHub says of the event that started the job."""

import json
import os
from pathlib import Path
from typing import Any


def pull_request() -> dict[str, Any]:
    """Give the event's pull request, or an empty dict for any other event."""
    event_file = os.environ.get("GITHUB_EVENT_PATH")
    event = json.loads(Path(event_file).read_bytes()) if event_file else {}
    return dict(event.get("pull_request", {}))


def is_privileged() -> bool:
    """Under this event, even a stranger's pull request gets the repository's secrets."""
    return os.environ.get("GITHUB_EVENT_NAME") == "pull_request_target"


def withholds_secrets() -> bool:
    pull = pull_request()
    if "head" not in pull or is_privileged():
        return False
    source = (pull["head"].get("repo") or {}).get("full_name")
    is_dependabots = os.environ.get("GITHUB_ACTOR") == "dependabot[bot]"
    return is_dependabots or source not in (None, os.environ.get("GITHUB_REPOSITORY"))


def origin_flags() -> dict[str, str]:
    commit, branch = os.environ.get("GITHUB_SHA", ""), os.environ.get("GITHUB_REF_NAME", "")
    if is_privileged():
        # Under pull_request_target, GITHUB_SHA is the main branch's, which was not measured.
        commit = pull_request()["head"]["sha"]
    if head := os.environ.get("GITHUB_HEAD_REF"):
        # A fork's branch may well be called main, but it is not ours.
        branch = f"pull-request/{head}"
    return {"commit": commit, "branch": branch}
