from django.apps import AppConfig


class ApiConfig(AppConfig):
    name = "skilleval_web.api"

    def ready(self) -> None:
        from evals.models import alert_raised, run_ended
        from evals.services import work_queued
        from skilleval_web import workers
        from skilleval_web.api.models import queue_alert, queue_callback

        run_ended.connect(queue_callback)
        alert_raised.connect(queue_alert)
        work_queued.connect(lambda **_: workers.wake(), weak=False)
