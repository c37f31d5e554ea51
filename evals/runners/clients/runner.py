"""A real client as a runner. An arm's skills are installed in its home, for it to find or not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from evals.documents import hashed_form, stable_hash
from evals.formats.hosts import CODEX_SETTINGS
from evals.formats.limits import MB
from evals.formats.skill import Skill
from evals.formats.text import as_text
from evals.providers.messages import Message, Request, Usage
from evals.runners.agent.runner import USUAL_TURNS
from evals.runners.agent.work import with_work
from evals.runners.agent.workspace import Workspace
from evals.runners.answers import Answer
from evals.runners.chat import conversation
from evals.runners.clients import loading
from evals.runners.clients.session import Interruption, Session
from evals.runners.clients.setup import ClientSetup
from evals.runners.clients.tool_uses import as_the_agents
from evals.runners.interface import FileReader, ModelCaller, Runner, RunnerInputs
from evals.runners.placeholders import arguments_for
from evals.runners.prompts import Arm, by_folder
from evals.runners.rules import Rules
from evals.runners.workplaces import Workplace, paths_for_a_runner
from judges.pairs import Side
from judges.tasks import Task
from judges.values import Text, Value

# A client's changes are taken once, and not turn by turn.
KEPT_BYTES = 10 * MB


class InstalledSkill(Value):
    """This is one of the skills that are measured, unlike those that are only chained."""

    name: Text
    folder: Text
    # A client does not offer such a skill to its model, so a person has to name it.
    is_manual: bool
    marks: tuple[Text, ...]
    # An estimate assumes that loading it adds this much.
    tokens: int

    @classmethod
    def of(cls, skill: Skill, inputs: RunnerInputs) -> Self:
        [folder] = by_folder([skill])
        paths = {path for task in inputs.tasks for path in task.files.values()}
        shown_anyway = [
            skill.listing,
            *(turn.text for task in inputs.tasks for turn in conversation(task)),
            *(as_text(inputs.suite_files[path]) or "" for path in paths),
        ]
        return cls(
            name=skill.name,
            folder=folder,
            is_manual=not skill.listing,
            marks=loading.marks_of(skill.body, shown_anyway),
            tokens=len(skill.body.encode()) // 4,
        )


class ClientRunner(Runner):
    client: ClientSetup
    measured: dict[Side, tuple[InstalledSkill, ...]]
    # Files are known by their digests.
    suite_files: dict[str, str]

    has_a_workspace = True

    @classmethod
    def create(cls, inputs: RunnerInputs) -> Self:
        assert inputs.client is not None
        skills = inputs.skills
        starting = {path for task in inputs.tasks for path in paths_for_a_runner(task)}
        count = None if inputs.measures_every_skill else 1
        return cls(
            name=inputs.client.name,
            task_ids=frozenset(task.id for task in inputs.tasks),
            arms={
                side: Arm(system="", skill_names=tuple(skill.name for skill in skills[side]))
                for side in Side
            },
            skill_files={side: inputs.keep(_installed_files(skills[side])) for side in Side},
            client=inputs.client,
            measured={
                side: tuple(InstalledSkill.of(each, inputs) for each in skills[side][:count])
                for side in Side
            },
            suite_files=inputs.keep_suite_files(starting),
        )

    def first_request(self, task: Task, side: Side, model: str, max_tokens: int) -> Request:
        """The client writes its own requests, so this holds only the prompt that it is given."""
        message = Message(
            role="user", text=self._prompt(task, next(iter(self.measured[side]), None))
        )
        return Request(model=model, system="", messages=(message,), max_tokens=max_tokens)

    def answer(
        self, task: Task, side: Side, first: Request, caller: ModelCaller, read_files: FileReader
    ) -> Answer:
        installed = self.skill_files[side]
        place = Workplace(task, self.suite_files, installed, self.arms[side].skill_names)
        shaping = [hashed_form(first), hashed_form(self.client), place.starting_files, installed]
        caller = caller.with_extra_key(stable_hash(shaping) + place.environment_key)

        def make() -> Answer:
            with place.open(read_files) as workspace:
                attempt = _Attempt(self.client, self.measured[side], caller)
                return place.signed(attempt.answer(first, workspace))

        return caller.whole_answer(first.model, place.tests_key, Answer, make)

    def _prompt(self, task: Task, skill: InstalledSkill | None) -> str:
        *earlier, last = conversation(task)
        history = "".join(f"<{each.role}>\n{each.text}\n</{each.role}>\n\n" for each in earlier)
        prompt = f"The conversation so far:\n\n{history}{last.text}" if earlier else last.text
        if skill and (arguments := arguments_for(skill.name, task.prompt)) is not None:
            before, _, _ = prompt.rpartition(task.prompt)
            return self.client.client.invoking(skill.folder, before + arguments)
        if skill and (skill.is_manual or _names(task, skill)):
            return self.client.client.invoking(skill.folder, prompt)
        return self.client.client.as_plain_text(prompt)

    def hashed_inputs(self) -> dict[str, object]:
        return {"clients": hashed_form(self) | {"task_ids": sorted(self.task_ids)}}

    @property
    def description(self) -> str:
        return f" in {self.client}"

    @property
    def may_run_commands(self) -> bool:
        return True

    def expected_turns(self, side: Side, reply_tokens: int) -> list[Usage]:
        """Each turn reads the one before it from the provider's cache."""
        opening = self.client.client.prompt_tokens
        skill_tokens = self.skill_tokens(side)
        later = (opening + skill_tokens + turn * reply_tokens for turn in range(1, USUAL_TURNS))
        sizes = [opening, *later]
        return [
            Usage(
                input_tokens=size,
                output_tokens=reply_tokens,
                cache_read_tokens=cached,
                cache_write_tokens=size - cached,
            )
            for size, cached in zip(sizes, [0, *sizes], strict=False)
        ]

    def skill_tokens(self, side: Side) -> int:
        return sum(skill.tokens for skill in self.measured[side])

    def setup(self) -> dict[str, object]:
        rules = hashed_form(self.client.rules)
        return super().setup() | {"version": self.client.version, "rules": rules}

    def notes(self) -> Iterator[str]:
        yield from self.client.client.notes
        measured = self.measured[Side.CANDIDATE]
        if measured and (skill := measured[0]).is_manual:
            yield f"{skill.name} is not offered to a model, so each task invokes it by its name."
        if chained := self.arms[Side.CANDIDATE].skill_names[len(measured) :]:
            yield (
                f"Only loads of {measured[0].name} are counted. No task invokes "
                f"{' or '.join(chained)} by name, so a chained skill may never reach the model."
            )

    def stays_within(self, rules: Rules) -> bool:
        return self.client.rules.is_confined_like(rules)


@dataclass
class _Attempt:
    setup: ClientSetup
    skills: Sequence[InstalledSkill]
    caller: ModelCaller
    has_loaded: bool = False

    def answer(self, first: Request, workspace: Workspace) -> Answer:
        session = Session(self.setup, first, self.caller, self._look_at)
        log, interruption = session.run(first.messages[0].text, workspace)
        changes, overfull = workspace.take_changes(KEPT_BYTES)
        if changes and not (log.has_used_a_tool or interruption):
            raise session.unreadable("none shows a tool, though files have changed")
        stop, limit_met, text = interruption or Interruption("finished")
        # A reply that met a limit ends the transcript itself.
        log.close(limit_met if text is None else "")
        found = Answer(
            text=log.text if text is None else text,
            stop="cut-off" if overfull else stop,
            transcript=(*log.transcript, *_unpassed_reply(text)),
            limit_met=overfull or limit_met,
        )
        uses = list(as_the_agents(log.uses, workspace, self.setup))
        files = workspace.skill_files
        bodies = (as_text(files[path]) or "" for path in files if path.endswith("/SKILL.md"))
        found = with_work(found, workspace, uses, self.setup.rules, "\n".join(bodies))
        # A skill that says nothing beyond its description leaves no trace of being loaded.
        is_known = self.has_loaded or all(skill.marks for skill in self.skills)
        return found.having(
            loaded_the_skill=self.has_loaded if is_known else None,
            has_unseen_actions=log.has_unseen_actions,
        )

    def _look_at(self, request: Request) -> bool:
        if not self.has_loaded:
            self.has_loaded = any(loading.shows(request, skill.marks) for skill in self.skills)
        return False


def _names(task: Task, skill: InstalledSkill) -> bool:
    """A skill that an earlier turn invoked is still loaded in the last."""
    prompts = (turn.content for turn in task.turns if turn.role == "user")
    return any(arguments_for(skill.name, prompt) is not None for prompt in prompts)


def _unpassed_reply(text: str | None) -> list[Message]:
    return [] if text is None else [Message(role="assistant", text=text)]


def _installed_files(skills: Sequence[Skill]) -> dict[str, bytes]:
    """Files that are only for people are left out, so that an edit to one buys nothing."""
    return {
        f"{folder}/{path}": data
        for folder, skill in by_folder(skills).items()
        for path, data in skill.files.items()
        if path in ("SKILL.md", CODEX_SETTINGS) or path in skill.supporting_files
    }
