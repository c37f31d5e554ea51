"""A real client as a runner. An arm's skills are installed in its home, for it to find or not."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Self

from evals.clients.setup import ClientSetup
from evals.evidence.answer import Answer
from evals.evidence.recording import with_evidence
from evals.evidence.skill_paths import SkillPaths
from evals.formats.files.text import as_text
from evals.formats.skills.hosts import CODEX_SETTINGS
from evals.formats.skills.skill import Skill
from evals.providers.messages import Message, Request, Usage
from evals.runners import loading
from evals.runners.arm import Arm, by_folder
from evals.runners.chat import conversation
from evals.runners.clients.session import Interruption, Session
from evals.runners.in_workspace import USUAL_TURNS, WorkspaceRunner
from evals.runners.interface import Assignment, RunnerInputs
from evals.runners.limits import Limits
from evals.runners.placeholders import arguments_for
from evals.workspace.host_folder import HostFolder
from evals.workspace.interface import Workspace
from judges.pairs import Side
from judges.tasks import Task
from judges.values import Text, Value

# Subagents' calls count too, so a client gets more turns than our agent does.
MOST_CALLS = 100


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


class ClientRunner(WorkspaceRunner):
    client: ClientSetup
    measured: dict[Side, tuple[InstalledSkill, ...]]

    reads_instruction_files = True

    @classmethod
    def create(cls, inputs: RunnerInputs) -> Self:
        assert inputs.client is not None
        count = None if inputs.measures_every_skill else 1
        return cls.of(
            inputs,
            name=inputs.client.name,
            client=inputs.client,
            limits=Limits(max_turns=MOST_CALLS, max_seconds=inputs.limits.max_seconds),
            arms={
                side: Arm(
                    model=inputs.model,
                    skill_names=tuple(skill.name for skill in skills),
                    files=inputs.keep(_installed_files(skills)),
                )
                for side, skills in inputs.skills.items()
            },
            measured={
                side: tuple(InstalledSkill.of(each, inputs) for each in skills[:count])
                for side, skills in inputs.skills.items()
            },
        )

    def first_request(self, task: Task, side: Side, max_tokens: int) -> Request:
        """The client writes its own requests, so this holds only the prompt that it is given."""
        prompt = self._prompt(task, next(iter(self.measured[side]), None))
        messages = (Message(role="user", text=prompt),)
        model = self.arms[side].model
        return Request(model=model, system="", messages=messages, max_tokens=max_tokens)

    def work(
        self, assignment: Assignment, workspace: Workspace, skill_files: Mapping[str, bytes]
    ) -> Answer:
        skills, first = self.measured[assignment.side], assignment.first
        has_loaded = False

        def look_at(request: Request) -> bool:
            nonlocal has_loaded
            has_loaded = has_loaded or any(loading.shows(request, each.marks) for each in skills)
            return False

        scene = assignment.new_scene()
        session = Session(self.client, self.limits, first, assignment.caller, look_at, scene)
        log, interruption = session.run(first.messages[0].text, workspace)
        stop, limit_met, text = interruption or Interruption("finished")
        # A reply that met a limit ends the transcript itself.
        log.close(limit_met if text is None else "")
        is_silent = not (log.actions or interruption)
        if is_silent and isinstance(workspace, HostFolder) and workspace.changed_files():
            raise session.unreadable("none shows a tool, though files have changed")
        # Codex can run a command in a skill's folder without saying so.
        in_full = SkillPaths(workspace, skill_files).in_command
        found = Answer(
            text=log.text if text is None else text,
            stop="cut-off" if workspace.limit_met else stop,
            transcript=(*log.transcript, *_unpassed_reply(text)),
            limit_met=workspace.limit_met or limit_met,
            actions=tuple(
                each.model_copy(update={"text": in_full(each.text)})
                if each.kind == "command"
                else each
                for each in log.actions
            ),
        )
        found = scene.recorded_in(found, log.missing_tools)
        # A skill that says nothing beyond its description leaves no trace of being loaded.
        is_known = has_loaded or all(skill.marks for skill in skills)
        found = found.with_activity(
            loaded_the_skill=has_loaded if is_known else None,
            has_unseen_actions=log.has_unseen_actions,
        )
        bodies = (as_text(data) for path, data in skill_files.items() if path.endswith("/SKILL.md"))
        return with_evidence(found, workspace, skill_files, "\n".join(filter(None, bodies)))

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
        return super().setup() | {"version": self.client.version}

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
