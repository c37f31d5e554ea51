"""A probe is one tiny request, made as a run would make it."""

from collections.abc import Callable
from dataclasses import dataclass

from evals.plans.model_defaults import (
    answering_model,
    judge_max_tokens_for,
    judging_model,
    max_tokens_for,
)
from evals.plans.options import Options
from evals.plans.plan import one_turn_task, whole_reply
from evals.providers.errors import ProviderError, TransientError
from evals.providers.messages import Message, Request
from evals.providers.registry import display_name, send
from judges.questions import CutOffError, UnusableReplyError
from judges.scorers.pairwise import PairwiseScorer
from skilleval_web.cli.doctor.results import Result, Status

_PROMPT = "What is 2 + 2? Reply with the number alone."


@dataclass(frozen=True)
class Probe:
    subject: str
    # A plan gives this name to the option that chooses the model.
    option: str
    limit_flag: str
    request: Request
    read: Callable[[str], object]

    @property
    def name(self) -> str:
        return display_name(self.request.model)

    def call(self) -> Result:
        try:
            reply = send(self.request)
            whole_reply(self.read)(reply)
        except TransientError as error:
            why = f"{error} A run would try again."
        except ProviderError as error:
            why = str(error)
        except CutOffError:
            limit = f"{self.request.max_tokens:,} tokens"
            why = f"{self.name} was cut off at {limit}. Raise {self.limit_flag}."
        except UnusableReplyError as error:
            flag = self.option.replace("_", "-")
            why = f"{self.name}'s reply cannot be used: {error}. Choose another with --{flag}."
        else:
            return Result(Status.OK, self.subject, f"{self.name} gave a usable reply.")
        return Result(Status.PROBLEM, self.subject, why)


def probes_for(options: Options) -> list[Probe]:
    judge, _ = judging_model(options)
    return [_of_the_runner(options), *([_of_the_judge(judge, options)] if judge else [])]


def _of_the_runner(options: Options) -> Probe:
    request = Request(
        model=answering_model(options),
        system="Be brief.",
        messages=(Message(role="user", text=_PROMPT),),
        # The real limit is sent, since a provider may refuse a request for that alone.
        max_tokens=max_tokens_for(options),
        effort=options.effort,
    )
    return Probe("runner", "model", "--max-tokens", request, _not_blank)


def _of_the_judge(judge: str, options: Options) -> Probe:
    scorer, task = PairwiseScorer.create(judge), one_turn_task("doctor", _PROMPT)
    question = scorer.question(task, "4", "5", "")
    request = Request(
        model=judge,
        system=question.instructions,
        messages=(Message(role="user", text=question.material),),
        max_tokens=judge_max_tokens_for(options, judge),
        effort=options.judge_effort,
        reply_schema=question.reply_schema,
    )
    return Probe(
        "judge", "judge_model", "--judge-max-tokens", request, lambda text: scorer.read(task, text)
    )


def _not_blank(text: str) -> None:
    if not text.strip():
        raise UnusableReplyError("it is empty")
