"""What a draft's writer is asked for besides tasks, so that they supply what the skill needs."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

from pydantic import create_model

from evals.formats.skills.needs import HISTORY, USER, Kind, Need
from judges.values import Text, Value


# The names of these classes are part of the schema that is sent, and so of a stored call's key.
class _Argument(Value):
    name: Text
    type: Literal["string", "number", "boolean"]
    required: bool


class _Tool(Value):
    name: Text
    description: Text
    arguments: tuple[_Argument, ...]


class _Service(Value):
    name: Text
    about: Text
    tools: tuple[_Tool, ...]


class _State(Value):
    name: Text
    about: Text


class _Commit(Value):
    branch: Text
    message: Text
    path: Text
    content: Text
    tag: Text


_FOR_A_USER = """\
The skill asks its user questions, and a simulated user answers both models. Leave out of each \
prompt a few things that its user would not think to say, and put them in "user_knows": the facts \
and wishes that they tell when asked, and what they would approve. Expect a result that fits those \
facts, and never expect a question: the user is there to answer it."""
_FOR_SERVICES = """\
The skill works through the services that the "services" block lists, and a simulator stands in \
for them for both models.

- Before the tasks, write one of "services" for each, under that very "name". Its "about" says in \
a sentence or two what the service is and holds. A command's "tools" are empty. An MCP server's \
are those that the block lists and any other that the tasks need, each with the real tool's \
"name", a "description" and its "arguments".
- A task's "states" say, for each service that it uses, all that the simulator must know: the ids, \
names, values and faults that a model would find there. Such an "about" replaces the general one. \
Keep these facts out of the prompt, so that they have to be looked up.
- A task's "called" lists the changes that its user asked for, each as a tool's name, or as a \
command's first words, such as "gh pr create". List no call that only reads, and none that a good \
result could do without."""
_FOR_A_HISTORY = """\
The skill reads git's history, so an agent does each task in a repository. The task's "files" are \
its first commit, on main. Add one to four "commits" that follow in order. Each is on a "branch", \
which is made from the commit before if it is new, and has a "message", the "path" and whole \
"content" of one file of at most 8 lines, and a "tag", which is mostly empty. The task starts on \
the last commit's branch, and there is no remote."""


def services_among(needs: Sequence[Need]) -> list[Need]:
    return [each for each in needs if each.kind in (Kind.SERVER, Kind.COMMAND)]


def instructions(needs: Sequence[Need]) -> Iterator[str]:
    if USER in needs:
        yield _FOR_A_USER
    if services_among(needs):
        yield _FOR_SERVICES
    if HISTORY in needs:
        yield _FOR_A_HISTORY


def blocks(needs: Sequence[Need]) -> Iterator[tuple[str, str]]:
    """The skill chose these names, so they are quoted as its text is."""
    if services := services_among(needs):
        yield "services", "\n".join(map(_listed, services))


def _listed(need: Need) -> str:
    tools = f", with the tools {', '.join(need.tools)}" if need.tools else ""
    return f"{need.name}: {'a command' if need.kind is Kind.COMMAND else 'an MCP server'}{tools}"


def reply_shape(task: type[Value], needs: Sequence[Need]) -> type[Value]:
    """Every added field is required and none is a mapping, so each provider can enforce it."""
    of_a_task: dict[str, Any] = {}
    of_the_suite: dict[str, Any] = {}
    if USER in needs:
        of_a_task["user_knows"] = Text
    if services_among(needs):
        of_a_task |= {"states": tuple[_State, ...], "called": tuple[Text, ...]}
        of_the_suite["services"] = tuple[_Service, ...]
    if HISTORY in needs:
        of_a_task["commits"] = tuple[_Commit, ...]
    # A model writes the required fields first, and these must follow the task that they are for.
    own = {name: field.rebuild_annotation() for name, field in task.model_fields.items()}
    supplied: Any = create_model("_SuppliedTask", __base__=Value, **own | of_a_task)
    of_the_suite["tasks"] = tuple[supplied, ...]
    return create_model("_SuppliedSuite", __base__=Value, **of_the_suite)
