"""`--server`: upload work, follow it, and end as a local run would."""

import json
import signal
import time
import uuid
from contextlib import suppress
from decimal import Decimal
from pathlib import Path
from typing import Any

from evals.formats.repository.git import GitError, git
from evals.plans.options import OptionError
from skilleval_web.cli.flags import LaunchFlags, OutputFlags
from skilleval_web.cli.output.console import BAD_INPUT, INTERRUPTED, CommandError, say
from skilleval_web.cli.output.reports import Sequel, deliver
from skilleval_web.cli.running.api_client import Client
from skilleval_web.cli.running.commit_uploads import upload_commits
from skilleval_web.cli.running.progress import progress_display
from skilleval_web.cli.running.uploads import SEARCHES, Upload

SECONDS_BETWEEN_LOOKS = 1
# A busy server may take minutes to read and store a thousand skills.
SECONDS_TO_ACCEPT = 600
_BATCH_ROUTES = ("/batches", "/drafts", "/portfolio/remeasure", SEARCHES)


class Remote:
    def __init__(self, setup: LaunchFlags) -> None:
        if setup.no_history:
            raise OptionError("no_history", "A server keeps every run; drop it, or drop --server.")
        self._client = Client(setup.server or "")
        self._origin = {"commit": setup.commit, "branch": setup.branch or _checked_out_branch()}
        if setup.project:
            self._origin["project"] = setup.project

    def estimate(self, upload: Upload) -> dict[str, object]:
        found = self._post(upload, estimate_only="true")
        if found["models"]:
            say(found["models"])
        return {
            "estimate": found["estimate"],
            # An older server gives neither of these two.
            "likelyCost": found.get("likely_cost"),
            "mostCost": found.get("most_cost"),
            "estimatedCost": found["cost"],
            "calls": found["calls"],
        }

    def run(self, upload: Upload, output: OutputFlags, then: Sequel | None = None) -> int:
        work, is_batch = self._post(upload), upload.route in _BATCH_ROUTES
        name = f"{'Batch' if is_batch else 'Run'} {work['id']}"
        path, url = f"/{'batches' if is_batch else 'runs'}/{work['id']}", work["url"]
        if work["models"]:
            say(work["models"])
        if is_batch:
            say(work["estimate"])
        say(f"{name}: {url}", "dim")
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            work = self._follow(path, in_stages=upload.route == SEARCHES)
        except KeyboardInterrupt:
            # A cancelled CI job must not go on spending.
            with suppress(CommandError):
                self._client.call("POST", f"{path}/pause")
                say(f"It is paused. Resume it at {url}")
            return INTERRUPTED
        if work["report"]:
            report = f"{path}/report?format="
            deliver(output, lambda form: self._client.call("GET", f"{report}{form}").text)
        if work["status"] != "done":
            say(f"{name} is {work['status']}. {work['cause']}", "red")
            return BAD_INPUT
        if then:
            then(json.dumps(work["report"]))
        return int(work["exit_code"])

    def _post(self, upload: Upload, **more: str) -> Any:
        upload_commits(self._client, upload.commits)
        # With a key, a submission whose reply was lost can be sent again and starts only once.
        headers = {"Idempotency-Key": uuid.uuid4().hex}
        data = upload.fields | self._origin | more
        return self._client.json(
            "POST",
            upload.route,
            data=data,
            files=upload.files,
            headers=headers,
            timeout=SECONDS_TO_ACCEPT,
        )

    def _follow(self, path: str, *, in_stages: bool) -> Any:
        with progress_display(in_stages=in_stages) as show:
            while True:
                work = self._client.json("GET", path)
                done, total, spent = (work["progress"][key] for key in ("done", "total", "spent"))
                is_active = work["status"] in ("queued", "running")
                cause = work["cause"] if is_active else ""
                show(done, total, None if spent is None else Decimal(spent), cause)
                if not is_active:
                    return work
                time.sleep(SECONDS_BETWEEN_LOOKS)


def _checked_out_branch() -> str:
    """Name the branch, so that work in progress does not set a skill's status for the team."""
    try:
        return git(Path(), "branch", "--show-current").decode(errors="replace").strip()
    except GitError:
        return ""
