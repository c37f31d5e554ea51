from django.urls import path

from skilleval_web.pages import evidence, runs, upload

urlpatterns = [
    path("", runs.run_list, name="home"),
    path("runs/new", upload.new_run, name="new-run"),
    path("runs/<slug:run_id>", runs.run_page, name="run"),
    path("runs/<slug:run_id>/resume", runs.resume, name="resume-run"),
    path("runs/<slug:run_id>/cancel", runs.cancel, name="cancel-run"),
    path("runs/<slug:run_id>/tasks/<int:task_index>", evidence.task_page, name="evidence"),
]
