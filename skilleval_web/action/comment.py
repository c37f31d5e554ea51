"""The Action keeps one comment on the pull request for each subject, and edits it in place."""

import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import httpx2

# GitHub allows a comment 65,536 characters.
LONGEST_REPORT = 60_000
INSIDERS = ("OWNER", "MEMBER", "COLLABORATOR")


def pull_request() -> dict[str, Any]:
    """Give the event's pull request, or an empty dict for any other event."""
    event_file = os.environ.get("GITHUB_EVENT_PATH")
    event = json.loads(Path(event_file).read_bytes()) if event_file else {}
    return dict(event.get("pull_request", {}))


def keep_comment(token: str, subject: str, markdown: str) -> None:
    if not (pull := pull_request()):
        return
    if len(markdown) > LONGEST_REPORT:
        markdown = (
            markdown[:LONGEST_REPORT].rpartition("\n")[0] + "\n\nSee the job summary for more."
        )
    marker = f"<!-- skilleval {hashlib.sha256(subject.encode()).hexdigest()[:12]} -->"
    content = {"body": f"{marker}\n{markdown}"}
    issues = f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}/issues"
    comments = f"{issues}/{pull['number']}/comments"
    try:
        with httpx2.Client(headers={"Authorization": f"Bearer {token}"}, timeout=30) as github:
            if ours := next((c for c in _all(github, comments) if _is_ours(c, marker)), None):
                github.patch(f"{issues}/comments/{ours['id']}", json=content).raise_for_status()
            else:
                github.post(comments, json=content).raise_for_status()
    except httpx2.HTTPError as error:
        # A fork's token is read-only, which is no reason to fail its gate.
        is_refusal = isinstance(error, httpx2.HTTPStatusError)
        why = "the token needs pull-requests: write" if is_refusal else "GitHub did not answer"
        print(f"::warning::The report is in the job summary, but not in a comment: {why}.")


def _all(github: httpx2.Client, address: str) -> Iterator[Any]:
    page: str | None = f"{address}?per_page=100"
    while page:
        response = github.get(page).raise_for_status()
        yield from response.json()
        page = response.links.get("next", {}).get("url")


def _is_ours(comment: Any, marker: str) -> bool:
    """Say whether a comment has the marker and a trusted author.

    A stranger may copy the marker, and could rewrite a verdict kept in their own comment.
    """
    is_bot = (comment.get("user") or {}).get("type") == "Bot"
    is_trusted = is_bot or comment.get("author_association") in INSIDERS
    return is_trusted and bool((comment.get("body") or "").startswith(marker))
