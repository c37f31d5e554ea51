"""Do one leased step, and decide what each kind of failure means for its run."""

import logging
from collections.abc import Callable

from evals.engine import control
from evals.engine.asking import result_of
from evals.engine.budget import OverBudgetError
from evals.engine.door import TRIES_FOR_A_USABLE_REPLY, StoppedError
from evals.engine.finishing import fail_step, finish_step
from evals.engine.leases import release, still_held
from evals.engine.transactions import engine_transaction
from evals.models import Run, Step
from evals.providers.errors import FatalError, ProviderError
from judges.js_regex import PatternError
from judges.questions import UnusableReplyError

logger = logging.getLogger(__name__)


def perform(step: Step) -> None:
    try:
        finish_step(step, result_of(step))
    except StoppedError:
        release(still_held(step))
    except OverBudgetError as error:
        _stop_run(step, control.pause, str(error))
    except FatalError as error:
        _stop_run(step, control.fail, str(error))
    except (ProviderError, PatternError) as error:
        # An outage says nothing about the skill, so it gets no score.
        fail_step(step, str(error))
    except UnusableReplyError as error:
        fail_step(step, f"no usable reply in {TRIES_FOR_A_USABLE_REPLY} tries ({error})")
    except Exception as error:
        # Left to its lease, a step that hits a bug would be tried, and paid for, without end.
        logger.exception("A step of run %s hit a bug", step.run_id)
        cause = f"skilleval hit a bug ({type(error).__name__}); its log has the details."
        _stop_run(step, control.fail, cause)


@engine_transaction
def _stop_run(step: Step, stop: Callable[[Run, str], None], cause: str) -> None:
    if release(still_held(step)):
        stop(Run.objects.get(pk=step.run_id), cause)
