from django.apps import AppConfig


class EvalsConfig(AppConfig):
    name = "evals"

    def ready(self) -> None:
        """Hand the lower layers what they need of the upper ones, which they may not import."""
        from evals.kinds.table import KINDS
        from evals.models import run_changed
        from evals.models.runs import run_concluded
        from evals.models.skills import current_changed
        from evals.plans.plan import PLAN_TYPES
        from evals.portfolio.refresh import refresh_run, refresh_status
        from evals.services import start_next_stage

        PLAN_TYPES.update({name: kind.plan for name, kind in KINDS.items()})
        run_changed.connect(refresh_run)
        run_concluded.connect(start_next_stage)
        current_changed.connect(refresh_status)
