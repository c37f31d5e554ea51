"""The bundled example, on a tiny local model: no key, and nothing to pay."""

from evals.engine import control
from evals.engine.starting import Origin, start_run
from evals.formats.bundle import Bundle
from evals.models import Run
from evals.plans.comparison import read_comparison
from evals.plans.options import OptionError, Options
from evals.plans.planning import comparison_job
from evals.providers.registry import DEMO_MODEL
from evals.runners.rules import Rules
from skilleval_web import resources
from skilleval_web.cli.console import INTERRUPTED, say
from skilleval_web.cli.flags import OutputFlags
from skilleval_web.cli.local_run import finish

NAME = "acme-support"
OPTIONS = Options(model=DEMO_MODEL, judge_provider="none", runs="auto", max_tokens=64)


def run_example_once() -> Run | None:
    """Start it, or carry on with it. None when it has run before, or cannot run."""
    earlier = Run.objects.filter(candidate__skill__name=NAME, model=DEMO_MODEL, judge="")
    run = earlier.order_by("created_at").first()
    try:
        if run:
            control.resume(run, control.this_process())
        else:
            comparison = read_comparison(Bundle.from_path(resources.EXAMPLES / NAME))
            run = start_run(
                comparison_job(comparison, OPTIONS, Rules()), Origin(owner=control.this_process())
            )
    except control.RunStateError:
        return None
    except OptionError as error:
        say(f"The example cannot run. {error}", "yellow")
        return None
    say(f"Running the example skill {NAME} on a tiny local model. It uses no key.")
    if finish(run, OutputFlags()) == INTERRUPTED:
        raise KeyboardInterrupt
    return run
