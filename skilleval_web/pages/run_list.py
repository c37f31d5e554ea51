"""Every run, the newest first."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from evals.models import Run
from skilleval_web.pages.navigation import page_of, project_filter, query_parameter
from skilleval_web.pages.searches import listed_runs


def run_list(request: HttpRequest) -> HttpResponse:
    skill, status = query_parameter(request, "skill"), query_parameter(request, "status")
    runs = listed_runs()
    runs = runs.filter(candidate__skill__name=skill) if skill else runs
    runs = runs.filter(status=status) if status else runs
    projects = project_filter(request)
    runs = runs.filter(project=projects.chosen) if projects.chosen else runs
    context = {
        "projects": projects,
        "page": page_of(request, runs.order_by("-created_at")),
        "skill": skill,
        "status": status,
        "statuses": Run.Status.choices,
    }
    return render(request, "runs/list.html", context)
