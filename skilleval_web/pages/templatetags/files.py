"""These filters prepare an agent's file for a page. All that they give is still escaped there."""

from django import template

from evals.evidence.limits import shortened
from evals.formats.files.text import as_text
from evals.reports.evidence.files import MadeFile
from skilleval_web.pages.sheets import sheets_of

register = template.Library()
register.filter("sheets", sheets_of)

LONGEST_SOURCE = 20_000


@register.filter
def source(file: MadeFile) -> str:
    """Give the text of a file that is plain text, and nothing for any other."""
    return shortened(as_text(file.content or b"") or "", LONGEST_SOURCE)
