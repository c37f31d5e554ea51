"""The runners, by the names that `--runner` takes and that plans store."""

from typing import Annotated

from pydantic import SerializeAsAny

from evals.clients.table import CLIENTS
from evals.runners.agent.runner import AgentRunner
from evals.runners.chat import ChatRunner
from evals.runners.clients.runner import ClientRunner
from evals.runners.interface import Runner
from judges.values import chosen_by_name

RUNNERS: dict[str, type[Runner]] = {
    "chat": ChatRunner,
    "agent": AgentRunner,
    **dict.fromkeys(CLIENTS, ClientRunner),
}

AnyRunner = Annotated[SerializeAsAny[Runner], chosen_by_name(RUNNERS)]
