"""What each kind of step asks for, and how it reads the reply."""

import json
from collections.abc import Callable
from typing import TypeVar

from evals.engine.door import Door
from evals.engine.finishing import steps_of_its_pair
from evals.engine.results import Answered, answers_of
from evals.engine.transactions import engine_transaction
from evals.formats.skill import Skill
from evals.models import SkillVersion, Step, StoredFile
from evals.plans.plan import Agents, Side
from evals.providers.errors import FatalError
from evals.providers.messages import Reply, Request
from evals.runners import chat, drafting, triggering
from evals.runners.agent import loop
from evals.runners.answers import Answer
from judges import assertions, pairwise, rubric
from judges.questions import UnusableReplyError
from judges.values import Value

Reading = TypeVar("Reading")


def result_of(step: Step) -> Value:
    return _answer(step) if step.kind == Step.Kind.ANSWER else _judgement(step)


def _answer(step: Step) -> Value:
    plan, side = step.run.plan, Side(step.side)
    task = plan.tasks[step.pair.task_index]
    request = plan.answer_request(task, side)
    if plan.offer:
        return Door(step).ask_and_read(request, triggering.read)
    if brief := plan.brief:
        skill = _skill(step)
        return Door(step).ask_and_read(request, _whole(lambda t: drafting.read(brief, skill, t)))
    if plan.given:
        answer = plan.given[step.pair.task_index][side]
    elif agents := plan.agents_for(task):
        answer = _by_agent(step, request, agents, agents.starting_files(task))
    else:
        answer = chat.answer(request, Door(step).ask)
    return Answered(answer=answer, checks=assertions.check(task.assertions, answer.judged_text))


def _by_agent(step: Step, request: Request, agents: Agents, starting: dict[str, str]) -> Answer:
    readable = agents.skill_files[Side(step.side)]
    unseen = json.dumps([starting, readable, agents.rules.model_dump()], sort_keys=True)
    return loop.answer(
        request, _files(starting), _files(readable), agents.rules, Door(step, unseen)
    )


def _judgement(step: Step) -> Value:
    plan, first = step.run.plan, Side(step.side)
    task, answers = plan.tasks[step.pair.task_index], answers_of(steps_of_its_pair(step))
    question = plan.question(
        task, answers[first].answer.judged_text, answers[first.other].answer.judged_text
    )

    def read(text: str) -> Value:
        return rubric.read(task, text) if plan.is_graded else pairwise.read(text)

    return Door(step).ask_and_read(plan.judge_request(question), _whole(read))


def _whole(read: Callable[[str], Reading]) -> Callable[[Reply], Reading]:
    def read_if_finished(reply: Reply) -> Reading:
        if reply.stop != "finished":
            # What there is may be a verdict that the judge was only quoting.
            raise UnusableReplyError("it was cut off" if reply.stop == "cut-off" else "it refused")
        return read(reply.text)

    return read_if_finished


@engine_transaction
def _files(manifest: dict[str, str]) -> dict[str, bytes]:
    try:
        return StoredFile.read(manifest)
    except KeyError as error:
        raise FatalError("A skill that this run uses has been deleted.") from error


@engine_transaction
def _skill(step: Step) -> Skill:
    return SkillVersion.objects.get(runs=step.run_id).read()
