"""What leaves the dashboard as a file."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from evals.formats.files.bundle import Bundle
from evals.formats.repository.skills import folder_name
from evals.formats.trigger_set import trigger_set_text
from evals.kinds.stored_reports import run_report
from evals.models import Run, Skill, SkillVersion, SuiteVersion
from evals.portfolio.entries import entry_of, shared_names, statuses
from evals.reports.render.csv_export import as_csv
from skilleval_web.links import absolute
from skilleval_web.pages.evidence import scored_run_or_404
from skilleval_web.pages.navigation import query_parameter
from skilleval_web.report_forms import inline_styles


def portfolio_page(project: str | None, address: str = "") -> str:
    """Give one file that loads nothing. With the server's address, it links to the evidence."""
    rows = [(status, entry_of(status)) for status in statuses(project)]
    context = {"rows": rows, "styles": inline_styles(), "now": timezone.now()}
    context |= {"address": address, "is_unlinked": not address, "shared_names": shared_names()}
    return render_to_string("portfolio/export.html", context)


def portfolio(request: HttpRequest) -> HttpResponse:
    page = portfolio_page(query_parameter(request, "project"), absolute("/", request)[:-1])
    return _download("skill-portfolio.html", "text/html", page)


def run_as_json(request: HttpRequest, run_id: str) -> HttpResponse:
    report = run_report(get_object_or_404(Run, pk=run_id)).json()
    return _download(f"run-{run_id}.json", "application/json", report)


def run_as_csv(request: HttpRequest, run_id: str) -> HttpResponse:
    return _download(f"run-{run_id}.csv", "text/csv", as_csv(scored_run_or_404(run_id)))


def skill_version(request: HttpRequest, skill_id: int, number: int) -> HttpResponse:
    version = get_object_or_404(SkillVersion, skill=skill_id, number=number)
    return _zip(version, version.skill.name, f"v{version.number}")


def suite_version(request: HttpRequest, version_id: int) -> HttpResponse:
    version = get_object_or_404(SuiteVersion, pk=version_id)
    return _zip(version, version.suite.name, f"suite-revision-{version.number}")


def trigger_set(request: HttpRequest, skill_id: int) -> HttpResponse:
    queries = get_object_or_404(Skill, pk=skill_id).trigger_set
    return _download("eval_queries.json", "application/json", trigger_set_text(queries))


def _zip(version: SkillVersion | SuiteVersion, name: str, ending: str) -> HttpResponse:
    content = Bundle(version.files(), folder_name(name)).zipped()
    return _download(f"{slugify(name) or 'skill'}-{ending}.zip", "application/zip", content)


def _download(name: str, kind: str, content: str | bytes) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    charset = "" if kind == "application/zip" else "; charset=utf-8"
    return HttpResponse(content, content_type=kind + charset, headers=headers)
