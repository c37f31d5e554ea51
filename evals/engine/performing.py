"""Do one leased step: get an answer, or a judgement."""

import logging
from collections.abc import Callable

from evals.engine import control
from evals.engine.budget import OverBudgetError
from evals.engine.database import exclusively
from evals.engine.door import TRIES_FOR_A_USABLE_REPLY, Door, StoppedError
from evals.engine.finishing import fail_step, finish_step
from evals.engine.leases import release, still_held
from evals.engine.results import Answered, answers_of
from evals.models import Run, Step
from evals.plans.plan import Side
from evals.providers.errors import FatalError, ProviderError
from evals.providers.messages import Reply
from evals.runners import chat
from judges import assertions, pairwise
from judges.patterns import PatternError
from judges.questions import UnusableReplyError

logger = logging.getLogger(__name__)


def perform(step: Step) -> None:
    try:
        finish_step(step, _answer(step) if step.kind == Step.Kind.ANSWER else _judge(step))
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


@exclusively
def _stop_run(step: Step, stop: Callable[[Run, str], None], cause: str) -> None:
    if release(still_held(step)):
        stop(step.run, cause)


def _answer(step: Step) -> Answered:
    task = step.pair.task
    answer = chat.answer(step.run.plan.answer_request(task, Side(step.side)), Door(step).ask)
    return Answered(answer=answer, checks=assertions.check(task.assertions, answer.text))


def _judge(step: Step) -> pairwise.Judgement:
    answers, first = _answers(step), Side(step.side)
    question = pairwise.question(
        step.pair.task, answers[first].answer.text, answers[first.other].answer.text
    )
    return Door(step).ask_and_read(step.run.plan.judge_request(question), _read_judgement)


@exclusively
def _answers(step: Step) -> dict[Side, Answered]:
    return answers_of(step.pair.steps.all())


def _read_judgement(reply: Reply) -> pairwise.Judgement:
    if reply.stop != "finished":
        # What there is may be a verdict that the judge was only quoting.
        raise UnusableReplyError("it was cut off" if reply.stop == "cut-off" else "it refused")
    return pairwise.read(reply.text)
