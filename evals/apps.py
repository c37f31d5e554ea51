from django.apps import AppConfig


class EvalsConfig(AppConfig):
    name = "evals"

    def ready(self) -> None:
        from evals.models import run_ended, run_reopened
        from evals.portfolio.recording import record
        from evals.reports.history import save_when_done

        run_ended.connect(record)
        run_reopened.connect(record)
        run_ended.connect(save_when_done)
