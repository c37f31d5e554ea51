"""A version that came from a search was tested before it was stored, so no run names it."""

from django import template

from evals.batches.search.state import SearchState
from evals.formats.editing import edited_skill
from evals.kinds.stored_reports import run_report
from evals.models import SkillVersion
from skilleval_web.pages.searches import searches_of

register = template.Library()


@register.simple_tag
def proof_between(one: SkillVersion, other: SkillVersion) -> dict[str, object]:
    """Give the latest held-out test in which either version was the edit of the other."""
    for state in map(SearchState, searches_of([one, other])):
        if state.proof and state.proof.run.has_report:
            base, run = state.version, state.proof.run
            edit = other if base == one else one
            if edited_skill(base.read(), state.proof.edit.text).digest == edit.digest:
                found = {"base": base, "edit": edit, "search": state.batch}
                return found | {"run": run, "report": run_report(run)}
    return {}
