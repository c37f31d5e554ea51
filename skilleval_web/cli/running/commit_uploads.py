"""Sends a server what it lacks of the commits that the tasks start from."""

from collections.abc import Set

from evals.commits.git import GitError
from evals.commits.mirror import Mirror, packed
from evals.formats.limits import MB
from evals.numbers import counted
from skilleval_web.cli.output.console import CommandError, say
from skilleval_web.cli.running.api_client import Client

CHUNK_BYTES = 8 * MB
SECONDS_TO_UNPACK = 1800


def upload_commits(client: Client, commits: Set[str]) -> None:
    known = set(client.json("GET", "/commits")["commits"]) if commits else set()
    if not (new := sorted(commits - known)):
        return
    say(f"Uploading {counted(len(new), 'commit')}, with the history that the server lacks.")
    mirror, chunks = Mirror(), []
    try:
        beyond = mirror.sharing_history(new, known)
        with packed(mirror.folder, new, beyond) as pack:
            while content := pack.read(CHUNK_BYTES):
                chunks.append(client.json("POST", "/commits/chunks", content=content)["digest"])
    except GitError as error:
        raise CommandError(f"The commits cannot be packed: {error}.") from error
    described = {"commits": new, "beyond": beyond, "chunks": chunks}
    client.json("POST", "/commits", json=described, timeout=SECONDS_TO_UNPACK)
