"""This script has a release write its databases, and records what the release makes of them.

    python -m tests.upgrade.make_fixture COMMIT FOLDER_NAME

It is run once for a release that stores its records in a new format. It needs git, PostgreSQL,
bubblewrap, Podman, npm and an interpreter with that release's dependencies.
"""

import argparse
import hashlib
import json
import re
import socket
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.upgrade.databases import DATABASES
from tests.upgrade.deployment import CHECKOUT, deployed
from tests.upgrade.filling import fill
from tests.upgrade.interface import interface_of
from tests.upgrade.snapshots import HERE, Snapshot, restored
from tests.upgrade.user_files import FILES
from tests.upgrade.views import VIEWS


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("commit")
    parser.add_argument("folder_name", help="The tests find a name such as format_2.")
    arguments = parser.parse_args()
    folder = HERE / arguments.folder_name
    folder.mkdir(exist_ok=True)
    with TemporaryDirectory(prefix="skilleval-release-") as name:
        tree = Path(name)
        export(arguments.commit, tree)
        for database in DATABASES:
            print(f"The release is writing to {database}.", file=sys.stderr)
            make_snapshot(tree, Snapshot(folder, database))
        write_lines(folder / "interface.txt", interface_of(tree))
        write_lines(folder / "migrations.sha256", migration_digests(tree))


def export(commit, tree):
    archive = subprocess.check_output(["git", "archive", commit], cwd=CHECKOUT)
    subprocess.run(["tar", "-x"], input=archive, cwd=tree, check=True)


def make_snapshot(tree, snapshot):
    with deployed(tree, snapshot.database, FILES) as deployment:
        record = fill(deployment)
        check_anonymous(deployment.database.as_text())
        deployment.database.save(snapshot.database_file)
    # The release starts from the saved file too, so that only the code differs in the tests.
    with restored(tree, snapshot, record) as release:
        record["views"] = {name: view(release.deployment) for name, view in VIEWS.items()}
        record["outcomes"] = {name: release.outcome(name) for name in record["steps"]}
    check_anonymous(json.dumps(record))
    snapshot.write_record(record)


def check_anonymous(text):
    """A snapshot is committed, so it must name neither this machine nor a folder on it."""
    folders = ("skilleval-upgrade-", "skilleval-release-", "skilleval-agent-", CHECKOUT, sys.prefix)
    host = rf"(?<![\w+/-]){re.escape(socket.gethostname())}(?![\w+-])"
    found = re.findall("|".join([host, *(re.escape(str(each)) for each in folders)]), text)
    assert not found, f"The snapshot names {sorted(set(found))}."


def migration_digests(tree):
    return [
        f"{hashlib.sha256(path.read_bytes()).hexdigest()}  {path.relative_to(tree)}"
        for path in sorted(tree.glob("**/migrations/[0-9]*.py"))
    ]


def write_lines(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")


if __name__ == "__main__":
    main()
