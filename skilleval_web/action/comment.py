"""The Action keeps one pull-request comment for each subject, and fits reports to GitHub."""

import hashlib
import os
from collections.abc import Iterator
from typing import Any

import httpx2

from skilleval_web.action.event import pull_request

INSIDERS = ("OWNER", "MEMBER", "COLLABORATOR")
# GitHub drops a summary over 1 MiB and a comment over 65,536 characters. Masking a secret may
# lengthen the text.
SUMMARY_BYTES = 1_000_000
COMMENT_BYTES = 60_000
_SHORTENED = "*This report is cut short. The job's log has all of it.*"


def keep_comment(token: str, subject: str, markdown: str) -> None:
    if not (pull := pull_request()):
        return
    marker = f"<!-- skilleval {hashlib.sha256(subject.encode()).hexdigest()[:12]} -->"
    content = {"body": f"{marker}\n{fitted(markdown, COMMENT_BYTES)}"}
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


def fitted(markdown: str, most_bytes: int) -> str:
    if len(markdown.encode()) <= most_bytes:
        return markdown
    # Half a line could leave a model's words outside their code span.
    kept = markdown.encode()[:most_bytes].rpartition(b"\n")[0].decode()
    # The cut may fall in a code block, where a notice at the end would pass for output.
    headline, _, rest = kept.partition("\n\n")
    return f"{headline}\n\n{_SHORTENED}\n\n{rest}\n"
