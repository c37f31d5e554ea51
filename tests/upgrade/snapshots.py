"""A snapshot is a database that a release wrote, with a record of what the release made of it.

Each `format_*` folder holds one for each database. The tests find a new folder by themselves.
"""

import gzip
import json
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tests.upgrade import next_steps
from tests.upgrade.databases import DATABASES
from tests.upgrade.deployment import deployed

HERE = Path(__file__).parent
# An agent's answers are keyed otherwise than in these releases, so these have their own tests.
_OF_AN_AGENT = {
    "format_1": ("agent", "measured-coding", "paused-agent"),
    "format_2": ("agent", "paused-agent"),
}
# The default kind of a draft has changed, so this command must now name the kind that it got.
_RESPELT = {"eval generate library/bare --name chat --count 2": " --kind chat"}
FORMATS = sorted(HERE.glob("format_*"))


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    database: str

    def __str__(self):
        return f"{self.folder.name}-{self.database}"

    @property
    def database_file(self):
        return self.folder / DATABASES[self.database].file_name

    @property
    def record_file(self):
        return self.folder / f"{self.database}.json.gz"

    @cached_property
    def record(self):
        return json.loads(gzip.decompress(self.record_file.read_bytes()))

    def steps_of(self, *actions, of_an_agent_in=None):
        names = (name for name, step in self.record["steps"].items() if step["action"] in actions)
        agents = _OF_AN_AGENT.get(self.folder.name, ())
        if of_an_agent_in:
            return [name for name in names if name in agents and self.folder.name == of_an_agent_in]
        return [name for name in names if name not in agents]

    def write_record(self, record):
        self.record_file.write_bytes(gzip.compress(json.dumps(record, indent=1).encode(), mtime=0))


SNAPSHOTS = [Snapshot(folder, database) for folder in FORMATS for database in DATABASES]


class Restored:
    """A snapshot is back in use. Each step is taken once, however many tests ask about it."""

    def __init__(self, deployment, steps):
        self.deployment, self._steps = deployment, steps
        # A run that was active carries on unasked, so it has to end before anything is looked at.
        self._outcomes = {
            name: next_steps.take(deployment, step)
            for name, step in steps.items()
            if step["action"] == "carry_on"
        }

    def outcome(self, name):
        if name not in self._outcomes:
            # A step that failed may have left requests behind.
            next_steps.take_requests(self.deployment)
            step = self._steps[name]
            if flags := _RESPELT.get(step.get("command")):
                step = step | {"command": step["command"] + flags}
            self._outcomes[name] = next_steps.take(self.deployment, step)
        return self._outcomes[name]


@contextmanager
def restored(tree, snapshot, record):
    """The tree's code migrates a copy of the snapshot's database, and serves it."""
    with deployed(tree, snapshot.database, record["files"]) as deployment:
        deployment.database.restore(snapshot.database_file)
        deployment.set_clock(record["clock"])
        deployment.run("migrate")
        deployment.serve(record["access"]["tokens"]["editor"])
        yield Restored(deployment, record["steps"])
