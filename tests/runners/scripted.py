"""A caller whose model follows a script, and which stores calls as the engine's does."""

import json
import re
import shlex

from evals import documents
from evals.providers.messages import Reply, ToolCall
from evals.runners.agent.runner import AgentRunner
from evals.runners.checker import WorkChecker, uncounted_patterns
from evals.runners.interface import Assignment, RunnerInputs
from evals.runners.limits import Limits
from evals.workspace.spec import Sandbox
from judges.pairs import Side
from judges.tasks import Task, Turn

# The fixtures change this, to run the same test in each sandbox.
DEFAULTS = {"kind": "bubblewrap"}


def call(name, **arguments):
    return ToolCall(id="call", name=name, arguments=json.dumps(arguments))


def read(path):
    return call("read_file", path=str(path))


def write(path, content="written\n"):
    return call("write_file", path=str(path), content=content)


def run(command):
    return call("run_command", command=command)


def python(code):
    return run(f"python3 -c {shlex.quote(code)}")


class ScriptedCaller:
    """A turn is a call, a list of calls, a Reply or an exception. After the last: "Done."."""

    def __init__(self, *turns, stored=None):
        self.turns = turns
        self.stored = dict(stored or {})
        self.requests = []

    def ask(self, request):
        self.requests.append(request.model_dump_json())
        if len(self.requests) > len(self.turns):
            return Reply(text="Done.", stop="finished", usage=None)
        turn = self.turns[len(self.requests) - 1]
        if isinstance(turn, BaseException):
            raise turn
        if isinstance(turn, Reply):
            return turn
        calls = turn if isinstance(turn, list) else [turn]
        return Reply(text="Working.", stop="finished", usage=None, tool_calls=calls)

    def saved_tool_results(self, shape):
        saved = self.stored.get(self.requests[-1])
        return saved and documents.load(shape, json.loads(saved))

    def save_tool_results(self, results):
        # As PostgreSQL does: keys in another order, and no NUL or lone surrogate.
        text = json.dumps(
            documents.dump(results), sort_keys=True, ensure_ascii=False, allow_nan=False
        )
        assert not re.search(rb"(?<!\\)\\u0000", text.encode())
        self.stored[self.requests[-1]] = text

    def whole_answer(self, model, shape, make, is_usable):
        return make()

    def answer(self, files=None, skills=(), **options):
        files = files or {}
        turns = [Turn(role="user", content="Do it.")]
        task = Task(id="task", turns=turns, files={path: path for path in files})
        return self.answered(task, files, (skills, skills), **options).answer

    def answered(
        self, task, files, skills, *, sandboxed=True, allowed_commands=("python3",), **limits
    ):
        """`skills` are the baseline's and the candidate's. The candidate answers."""
        sandbox = Sandbox(kind=DEFAULTS["kind"] if sandboxed else "none")
        skills = dict(zip(Side, skills, strict=True))
        inputs = RunnerInputs(
            skills, [task], files, "openai:model", sandbox, Limits(**limits), allowed_commands
        )
        runner = AgentRunner.create(inputs)
        checker = WorkChecker(
            sandbox=sandbox,
            suite_files=inputs.keep_suite_files(task.suite_paths),
            uncounted=uncounted_patterns([task], skills),
        )

        def read_files(manifest):
            return {path: inputs.kept_files[digest] for path, digest in manifest.items()}

        first = runner.first_request(task, Side.CANDIDATE, 1000)
        checker = checker if task.checks_work else None
        return runner.answer(Assignment(task, Side.CANDIDATE, first, self, read_files, checker))

    def with_extra_key(self, extra_key):
        return self


def results(answer):
    return [result for message in answer.transcript for result in message.tool_results]


def result_of(turn, **options):
    (result,) = results(ScriptedCaller(turn).answer(**options))
    return result
