"""`--server`: upload a run, follow it, and end as a local one would."""

import signal
import time
import uuid
from contextlib import suppress
from decimal import Decimal
from typing import Any

from evals.formats.archive import zip_files
from evals.formats.skill import Skill
from evals.formats.suite import Suite
from evals.plans.comparison import Comparison
from evals.plans.options import OptionError, Options
from skilleval_web.cli.client import Client
from skilleval_web.cli.console import BAD_INPUT, INTERRUPTED, CommandError, exit_code, say
from skilleval_web.cli.flags import Output, Setup
from skilleval_web.cli.output import deliver
from skilleval_web.cli.progress import progress_display

SECONDS_BETWEEN_LOOKS = 1


def run_on_server(comparison: Comparison, options: Options, setup: Setup, output: Output) -> int:
    if setup.no_history:
        raise OptionError("no_history", "A server keeps every run; drop it, or drop --server.")
    client = Client(setup.server or "")
    run = _submit(client, comparison, options, setup)
    path = f"/runs/{run['id']}"
    say(f"Run {run['id']}: {run['url']}", "dim")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        run = _follow(client, path)
    except KeyboardInterrupt:
        # A cancelled CI job must not go on spending.
        with suppress(CommandError):
            client.call("POST", f"{path}/pause")
            say(f"The run is paused. Resume it at {run['url']}")
        return INTERRUPTED
    if run["status"] != "done":
        say(f"Run {run['id']} is {run['status']}. {run['cause']}", "red")
        return BAD_INPUT
    deliver(output, lambda form: client.call("GET", f"{path}/report?format={form}").text)
    return exit_code(run["report"]["verdict"], run["report"]["gate"]["passed"])


def _submit(client: Client, comparison: Comparison, options: Options, setup: Setup) -> Any:
    files = [("skill", _zipped(comparison.candidate)), ("suite", _zipped(comparison.suite))]
    if comparison.baseline:
        files.append(("baseline", _zipped(comparison.baseline)))
    fields = options.model_dump(exclude_unset=True) | {
        "commit": setup.commit,
        "branch": setup.branch,
    }
    # With a key, a submission whose reply was lost can be sent again and starts one run.
    headers = {"Idempotency-Key": uuid.uuid4().hex}
    return client.json("POST", "/runs", data=fields, files=files, headers=headers)


def _zipped(content: Skill | Suite) -> tuple[str, bytes]:
    """Only what was read goes up: no .env, no .git, nothing else from the folder."""
    folder = content.name.replace("/", "-").replace("\\", "-").strip(". ") or "upload"
    return f"{folder}.zip", zip_files({f"{folder}/{p}": data for p, data in content.files.items()})


def _follow(client: Client, path: str) -> Any:
    with progress_display() as show:
        while True:
            run = client.json("GET", path)
            now = run["progress"]
            show(now["done"], now["total"], None if now["spent"] is None else Decimal(now["spent"]))
            if run["status"] not in ("queued", "running"):
                return run
            time.sleep(SECONDS_BETWEEN_LOOKS)
