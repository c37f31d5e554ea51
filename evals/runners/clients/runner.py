"""A real client as a runner. An arm's skills are installed in its home, for it to find or not."""

from collections.abc import Collection, Iterator, Mapping
from typing import Self

from evals.clients.interface import Client
from evals.clients.setup import ClientSetup
from evals.evidence.answer import Answer
from evals.evidence.recording import with_evidence
from evals.evidence.skill_paths import SkillPaths
from evals.formats.files.text import as_text
from evals.formats.skills.kinds import Kind
from evals.formats.skills.plugin_parts import PartKind
from evals.formats.skills.skill import Skill
from evals.providers.messages import Message, Request, Usage
from evals.runners import loading
from evals.runners.arm import Arm, by_folder, folder_names, member_names_of, servers_of
from evals.runners.chat import conversation
from evals.runners.clients.installing import (
    Destinations,
    installed_files,
    is_loaded_whole,
    plugin_name,
    require_that_it_reads,
)
from evals.runners.clients.parts import InstalledPart, PartsWatcher, parts_to_watch
from evals.runners.clients.session import Interruption, Session
from evals.runners.in_workspace import USUAL_TURNS, WorkspaceRunner
from evals.runners.interface import Assignment, RunnerInputs
from evals.runners.limits import Limits
from evals.runners.placeholders import arguments_for
from evals.workspace.host_folder import HostFolder
from evals.workspace.interface import Workspace
from judges.pairs import Activity, Side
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
        shown_anyway = [skill.listing, *_texts_of_the_tasks(inputs)]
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
    destinations: dict[Side, Destinations] = {}
    # These are the parts of the plugin that is measured, or else the instruction file.
    parts: dict[Side, tuple[InstalledPart, ...]] = {}
    # A prompt invokes a plugin's skills and commands by their names, and the client by these.
    commands: dict[Side, dict[Text, Text]] = {}
    # The arms' instruction files take the place of the project's at these paths.
    replaced_files: tuple[Text, ...] = ()
    # An estimate assumes that a plugin or an instruction file adds this much.
    other_tokens: dict[Side, int] = {}
    # These skills, commands and agents name a model, which they do not get.
    naming_a_model: tuple[Text, ...] = ()

    reads_instruction_files = True

    @classmethod
    def create(cls, inputs: RunnerInputs) -> Self:
        assert inputs.client is not None
        count, client = None if inputs.measures_every_skill else 1, inputs.client.client
        chains = inputs.skills.items()
        others = {
            side: skills for side, skills in chains if any(s.kind is not Kind.SKILL for s in skills)
        }
        return cls.of(
            inputs,
            name=inputs.client.name,
            client=inputs.client,
            limits=Limits(max_turns=MOST_CALLS, max_seconds=inputs.limits.max_seconds),
            arms={
                side: Arm(
                    model=inputs.model,
                    skill_names=tuple(skill.name for skill in skills),
                    files=inputs.keep(installed_files(skills, client)),
                    servers=servers_of(skills),
                    member_names=member_names_of(skills),
                )
                for side, skills in inputs.skills.items()
            },
            measured={
                side: tuple(
                    InstalledSkill.of(each, inputs)
                    for each in skills[:count]
                    if each.kind is Kind.SKILL
                )
                for side, skills in inputs.skills.items()
            },
            destinations={side: Destinations.of(skills, client) for side, skills in others.items()},
            parts={
                side: tuple(parts_to_watch(skills[0], _texts_of_the_tasks(inputs)))
                for side, skills in others.items()
            },
            other_tokens={side: _usual_tokens(skills[0]) for side, skills in others.items()},
            commands={side: _commands_of(skills[0], client) for side, skills in others.items()},
            replaced_files=sorted(
                {p for _, skills in chains for s in skills for p in s.replaced_files}
            ),
            naming_a_model=sorted(
                {
                    each.name
                    for _, skills in chains
                    for skill in skills
                    for each in skill.parts or (skill,)
                    if each.frontmatter.get("model") not in (None, "", "inherit")
                }
            ),
        )

    def first_request(self, task: Task, side: Side, max_tokens: int) -> Request:
        """The client writes its own requests, so this holds only the prompt that it is given."""
        prompt = self._prompt(task, side)
        messages = (Message(role="user", text=prompt),)
        model = self.arms[side].model
        return Request(model=model, system="", messages=messages, max_tokens=max_tokens)

    def work(
        self, assignment: Assignment, workspace: Workspace, skill_files: Mapping[str, bytes]
    ) -> Answer:
        skills, first = self.measured[assignment.side], assignment.first
        destinations = self.destinations.get(assignment.side, Destinations())
        watcher = PartsWatcher(self.parts.get(assignment.side, ()))
        has_loaded = False

        def look_at(request: Request) -> bool:
            nonlocal has_loaded
            has_loaded = has_loaded or any(loading.shows(request, each.marks) for each in skills)
            watcher.look_at(request)
            return False

        mains = [main for each in self.destinations.values() for main in each.projects.values()]
        require_that_it_reads(self.client.client, mains, workspace)
        scene = assignment.new_scene()
        session = Session(
            self.client, self.limits, first, assignment.caller, look_at, scene, destinations
        )
        with destinations.in_the_project(workspace, skill_files, self.replaced_files):
            log, interruption = session.run(first.messages[0].text, workspace)
        stop, limit_met, text = interruption or Interruption("finished")
        # A reply that met a limit ends the transcript itself.
        log.close(limit_met if text is None else "")
        is_silent = not (log.actions or interruption)
        # A hook may change files too.
        if (
            is_silent
            and not log.hooks
            and isinstance(workspace, HostFolder)
            and workspace.changed_files()
        ):
            raise session.unreadable("none shows a tool, though files have changed")
        # Codex can run a command in a skill's folder without saying so.
        in_full = SkillPaths(workspace, skill_files).in_command
        found = Answer(
            text=log.text if text is None else text,
            earlier_closing=log.earlier_closing if text is None else "",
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
        of_parts = watcher.activity(log, found.service_calls)
        if watcher.parts:
            has_loaded, is_known = bool(of_parts.parts_used), not destinations.projects
        mains_here = (f"{folder}/{main}" for folder, main in destinations.projects.items())
        written = [*mains_here, *(path for path in skill_files if path.endswith("/SKILL.md"))]
        instructions = "\n".join(as_text(skill_files[path]) or "" for path in written)
        own = Activity(
            loaded_the_skill=has_loaded if is_known else None,
            has_unseen_actions=log.has_unseen_actions,
        )
        activity = Activity.combined([found.activity or Activity(), of_parts, own])
        found = found.model_copy(update={"activity": activity})
        own_skills = self.arms[assignment.side].own_skills
        found = with_evidence(found, workspace, skill_files, instructions, own_skills)
        # A client is allowed every command, so only its own rules or a hook can have refused one.
        return found.with_activity(refused=frozenset(), refused_though_needed=frozenset())

    def _prompt(self, task: Task, side: Side) -> str:
        *earlier, last = conversation(task)
        history = "".join(f"<{each.role}>\n{each.text}\n</{each.role}>\n\n" for each in earlier)
        prompt = f"The conversation so far:\n\n{history}{last.text}" if earlier else last.text
        skill = next(iter(self.measured[side]), None)
        commands = {skill.name: skill.folder} if skill else self.commands.get(side, {})
        for name, command in commands.items():
            if (arguments := arguments_for(name, task.prompt)) is not None:
                before, _, _ = prompt.rpartition(task.prompt)
                return self.client.client.invoking(command, before + arguments)
        if skill and (skill.is_manual or _names(task, skill)):
            return self.client.client.invoking(skill.folder, prompt)
        return self.client.client.as_plain_text(prompt)

    @property
    def description(self) -> str:
        return f" in {self.client}"

    @property
    def may_run_commands(self) -> bool:
        return True

    @property
    def installs(self) -> Collection[PartKind]:
        return self.client.client.installs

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
        return sum(skill.tokens for skill in self.measured[side]) + self.other_tokens.get(side, 0)

    def own_key(self, side: Side) -> list[object]:
        return [*self.replaced_files, *sorted(self.arms[side].servers)]

    def setup(self) -> dict[str, object]:
        return super().setup() | {"version": self.client.version}

    def notes(self) -> Iterator[str]:
        yield from self.client.client.notes
        if self.naming_a_model:
            yield (
                f"The `model` of {' and '.join(self.naming_a_model)} is set aside. The run's model "
                "answers every call."
            )
        measured = self.measured[Side.CANDIDATE]
        if measured and (skill := measured[0]).is_manual:
            yield f"{skill.name} is not offered to a model, so each task invokes it by its name."
        if measured and (chained := self.arms[Side.CANDIDATE].skill_names[len(measured) :]):
            yield (
                f"Only loads of {measured[0].name} are counted. No task invokes "
                f"{' or '.join(chained)} by name, so a chained skill may never reach the model."
            )


def _texts_of_the_tasks(inputs: RunnerInputs) -> list[str]:
    paths = {path for task in inputs.tasks for path in task.files.values()}
    prompts = (turn.text for task in inputs.tasks for turn in conversation(task))
    return [*prompts, *(as_text(inputs.suite_files[path]) or "" for path in paths)]


def _commands_of(skill: Skill, client: Client) -> dict[str, str]:
    names = [
        each.name
        for each in skill.parts
        if each.path in skill.members and each.kind in client.installs
    ]
    if is_loaded_whole(skill, client):
        return {name: f"{plugin_name(skill)}:{name}" for name in names}
    return dict(zip(names, folder_names(names), strict=True))


def _usual_tokens(skill: Skill) -> int:
    """Of a plugin, every description is listed, and about one part is loaded."""
    listed = sum(len(each.description) for each in skill.parts)
    return (listed + len(skill.body) // max(1, len(skill.parts))) // 4


def _names(task: Task, skill: InstalledSkill) -> bool:
    """A skill that an earlier turn invoked is still loaded in the last."""
    prompts = (turn.content for turn in task.turns if turn.role == "user")
    return any(arguments_for(skill.name, prompt) is not None for prompt in prompts)


def _unpassed_reply(text: str | None) -> list[Message]:
    return [] if text is None else [Message(role="assistant", text=text)]
