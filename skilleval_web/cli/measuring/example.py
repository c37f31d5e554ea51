"""The bundled example, on a tiny local model: no key, and nothing to pay."""

from evals import services
from evals.engine.runs import control
from evals.engine.runs.owners import this_process
from evals.formats.files.bundle import Bundle
from evals.kinds.comparison.planning.request import comparison_work, read_comparison
from evals.models import Job, Run
from evals.plans.options import OptionError, Options
from evals.plans.rules import Rules
from evals.providers.registry import DEMO_MODEL
from skilleval_web import resources
from skilleval_web.cli.flags import OutputFlags
from skilleval_web.cli.output.console import INTERRUPTED, say
from skilleval_web.cli.running.local_run import finish

NAME = "acme-support"
OPTIONS = Options(model=DEMO_MODEL, judge_provider="none", runs="auto", max_tokens=64)


def run_example_once() -> Job | None:
    """Start or resume the example. Give None if it has run before, or cannot run."""
    earlier = Run.objects.filter(candidate__skill__name=NAME, model=DEMO_MODEL, judge="")
    job: Job | None = earlier.order_by("created_at").first()
    try:
        if job:
            services.resume(job, owner=this_process())
        else:
            comparison = read_comparison(Bundle.from_path(resources.EXAMPLES / NAME))
            work = comparison_work(comparison, [OPTIONS], Rules())
            job = services.submit(work, services.Origin(owner=this_process()))
    except control.RunStateError:
        return None
    except OptionError as error:
        say(f"The example cannot run. {error}", "yellow")
        return None
    say(f"Running the example skill {NAME} on a tiny local model. It uses no key.")
    if finish(job, OutputFlags()) == INTERRUPTED:
        raise KeyboardInterrupt
    return job
