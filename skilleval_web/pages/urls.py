from django.urls import path

from judges.choosing import Goal
from skilleval_web.pages import (
    checks,
    evidence,
    export,
    portfolio,
    proposals,
    reviews,
    run_actions,
    run_comparison,
    runs,
    searches,
    skills,
    suite_editor,
    suites,
    upkeep,
    upload,
    versions,
)

_SKILL = "skills/<id:skill_id>"
_VERSION = f"{_SKILL}/versions/<id:number>"
_RUN = "runs/<slug:run_id>"

urlpatterns = [
    path("", portfolio.portfolio, name="home"),
    path("portfolio/models", portfolio.model_grid, name="models"),
    path("portfolio/main-model", portfolio.main_model, name="main-model"),
    path("portfolio/remeasure", portfolio.remeasure, name="remeasure"),
    path("portfolio/export", export.portfolio, name="export-portfolio"),
    path("alerts/<id:alert_id>/dismiss", portfolio.dismiss_alert, name="dismiss-alert"),
    path("upload", upload.upload_page, name="upload"),
    path("judges", checks.judge_page, name="judges"),
    path(_SKILL, skills.skill_page, name="skill"),
    path(f"{_SKILL}/archive", upkeep.archive, name="archive-skill"),
    path(f"{_SKILL}/delete", upkeep.delete, name="delete-skill"),
    path(f"{_SKILL}/compare", versions.compare, name="compare-versions"),
    path(f"{_SKILL}/draft", suites.draft, name="draft"),
    path(f"{_SKILL}/triggers", checks.triggers_page, name="triggers"),
    path(f"{_SKILL}/watch", upkeep.watch_page, name="watch"),
    *(path(f"{_SKILL}/{goal}", searches.start, {"goal": goal}, goal.value) for goal in Goal),
    path(_VERSION, versions.version_page, name="version"),
    path(f"{_VERSION}/measure", versions.measure, name="measure"),
    path(f"{_VERSION}/make-current", versions.make_current, name="make-skill-current"),
    path(f"{_VERSION}/edit", versions.edit, name="edit-skill"),
    path(f"{_VERSION}/download", export.skill_version, name="download-skill"),
    path("suites/<id:version_id>", suites.suite_page, name="suite"),
    path("suites/<id:version_id>/make-current", suites.make_current, name="make-suite-current"),
    path("suites/<id:version_id>/edit", suite_editor.edit, name="edit-suite"),
    path("suites/<id:version_id>/download", export.suite_version, name="download-suite"),
    path("runs", runs.run_list, name="runs"),
    path(_RUN, runs.run_page, name="run"),
    path(f"{_RUN}/compare", run_comparison.compare_runs, name="compare-runs"),
    path(f"{_RUN}/review", reviews.review_page, name="review"),
    path(f"{_RUN}/report.json", export.run_as_json, name="export-json"),
    path(f"{_RUN}/pairs.csv", export.run_as_csv, name="export-csv"),
    path(f"{_RUN}/tasks/<id:task_index>", evidence.evidence_page, name="evidence"),
    path(
        f"{_RUN}/tasks/<id:task_index>/rounds/<id:round>/<slug:side>/files/<id:number>",
        evidence.download,
        name="made-file",
    ),
    path("batches/<slug:batch_id>", runs.batch_page, name="batch"),
    path("batches/<slug:batch_id>/proposal", proposals.card, name="proposal"),
    path("batches/<slug:batch_id>/accept", proposals.accept, name="accept-proposal"),
    path("steer/<slug:work_id>", run_actions.steer, name="steer"),
]
