"""A comparison's files and options become the request for a run."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from evals.clients.interface import Client
from evals.formats.files.bundle import Bundle
from evals.formats.findings import Finding, InputError
from evals.formats.lint import leaks
from evals.formats.skills.kinds import Kind
from evals.formats.skills.locating import locate_skill
from evals.formats.skills.skill import Skill, read_skill
from evals.formats.skills.withholding import without_suite_files
from evals.formats.suites.harbor.own_skills import holds_skills_of_tasks, skills_of_tasks
from evals.formats.suites.harbor.places import are_tasks
from evals.formats.suites.suite import Suite, own_suite, read_suite
from evals.formats.trigger_set import Query, own_trigger_set, read_trigger_set
from evals.formats.unmet_needs import Supplies
from evals.kinds.comparison import harbor
from evals.kinds.comparison.blind_spots import foreseen, needs, parts
from evals.kinds.comparison.blind_spots.changed_files import changed_files
from evals.kinds.comparison.gate import with_rounds_for_its_gate
from evals.kinds.comparison.plan import ComparisonPlan
from evals.kinds.comparison.planning.assignment import runner_names, runners_for
from evals.kinds.comparison.planning.choosing import asked_for, targeted
from evals.kinds.comparison.planning.sandboxing import as_they_are_run, sandbox_for
from evals.kinds.comparison.planning.skill_copies import without_copies
from evals.plans.blind_spots import BlindSpot, named
from evals.plans.model_defaults import (
    answering_model,
    client_for,
    judging_model,
    max_tokens_for,
    simulator_for,
)
from evals.plans.options import OptionError, Options
from evals.plans.rules import Rules
from evals.plans.work import RunRequest, Work
from evals.providers.registry import is_local, provider_of
from evals.runners.checker import WorkChecker, uncounted_patterns
from evals.runners.images import Images
from evals.runners.interface import RunnerInputs
from evals.runners.staging import Staging
from judges.methods import LATEST_METHOD
from judges.pairs import Side
from judges.rubric import DEFAULT_RUBRIC
from judges.scorers.assertions_alone import AssertionsScorer
from judges.scorers.graded import GradedScorer
from judges.scorers.interface import Scorer
from judges.scorers.table import JUDGE_SCORERS
from judges.tasks import Task


@dataclass(frozen=True)
class Comparison:
    candidate: Skill
    suite: Suite
    baseline: Skill | None = None
    # These follow the skill of each arm that has one, in order.
    chained: tuple[Skill, ...] = ()
    # This is the candidate's trigger set, which is kept with it.
    queries: tuple[Query, ...] = ()
    # A trigger check that runs beside it answers for a change to what a host lists.
    has_trigger_check: bool = False
    # The candidate is to replace the baseline, and is not merely set against it.
    is_an_edit: bool = False
    is_one_of_many: bool = False

    @property
    def candidate_skills(self) -> list[Skill]:
        return self._apart_from_the_suite(self.candidate, *self.chained)

    @property
    def baseline_skills(self) -> list[Skill]:
        return self._apart_from_the_suite(self.baseline, *self.chained) if self.baseline else []

    def _apart_from_the_suite(self, *skills: Skill) -> list[Skill]:
        return [without_suite_files(skill, self.suite) for skill in skills]

    @property
    def blind_spots(self) -> Iterator[BlindSpot]:
        for new, old in self._members:
            if not self.has_trigger_check:
                yield from foreseen.of_listing(new, old, is_an_edit=self.is_an_edit)
            yield from foreseen.of_host_features(new, old)

    @property
    def blind_spots_in_a_client(self) -> Iterator[BlindSpot]:
        for new, old in self._members:
            yield from foreseen.of_client_settings(new, old)

    @property
    def _members(self) -> Iterator[tuple[Skill, Skill | None]]:
        """Each of the candidate's skills, with the baseline's version of it."""
        before = self.baseline.members if self.baseline else {}
        return ((each, before.get(path)) for path, each in self.candidate.members.items())

    @property
    def warnings(self) -> list[Finding]:
        found = [
            *(w for skill in self.baseline_skills + self.candidate_skills for w in skill.warnings),
            *self.suite.warnings,
            *leaks(self.candidate, self.suite),
        ]
        return list(dict.fromkeys(found))


def read_comparison(
    candidate: Bundle,
    *,
    suite: Bundle | Suite | None = None,
    baseline: Bundle | None = None,
    chained: Sequence[Bundle] = (),
) -> Comparison:
    """Read a comparison. With no suite named, take the candidate's own, or else the baseline's."""
    if baseline and any(are_tasks(each.files) for each in (candidate, baseline)):
        raise OptionError("tasks", "Harbor's tasks are a suite, and no version of a skill.")
    if suite is None and are_tasks(candidate.files):
        suite, candidate = read_suite(candidate), skills_of_tasks(candidate)
    skill = read_skill(candidate)
    other = read_skill(baseline) if baseline else None
    tasks = read_suite(suite, candidate) if isinstance(suite, Bundle) else suite
    tasks = tasks or own_suite(candidate)
    if tasks is None and baseline:
        tasks = own_suite(baseline)
    if tasks is None:
        raise OptionError(
            "tasks",
            f"{skill.name} has no suite of its own. Give one, add a tasks.yaml to it, or have "
            "`skilleval eval generate` draft one.",
        )
    return Comparison(
        candidate=skill,
        suite=tasks,
        baseline=other,
        chained=tuple(read_skill(bundle) for bundle in chained),
        queries=own_queries(candidate),
    )


def own_queries(skill: Bundle) -> tuple[Query, ...]:
    """Give the skill's own queries, or none if they are faulty: `validate` reports that."""
    with suppress(InputError):
        if trigger_set := own_trigger_set(locate_skill(skill)[0]):
            return read_trigger_set(trigger_set)[0]
    return ()


def comparison_work(comparison: Comparison, options: Sequence[Options], rules: Rules) -> Work:
    """Ask for one run for each model's options. Several runs make a batch."""
    requests = [comparison_request(comparison, each, rules) for each in options]
    return Work(requests, warnings=comparison.warnings, is_batch=len(requests) > 1)


def comparison_request(comparison: Comparison, options: Options, rules: Rules) -> RunRequest:
    """Plan one comparison. `rules` are not among the options, as an upload must never set them."""
    model = answering_model(options)
    models = {"model": model, "baseline_model": _baseline_model(options) or model}
    suite = comparison.suite
    is_judged = suite.format.has_a_judge or options.judge_model or options.judge_provider
    judge, judge_notes = judging_model(options, rules.allowed_models) if is_judged else (None, [])
    skills = {
        Side.BASELINE: comparison.baseline_skills,
        Side.CANDIDATE: comparison.candidate_skills,
    }
    everyone = [
        each for chain in skills.values() for s in chain for each in (s, *s.members.values())
    ]
    skill_names = {each.name for each in everyone}
    whole = targeted(suite.tasks, {*skill_names, options.skill_target})
    tasks = asked_for(whole, options, is_one_of_many=comparison.is_one_of_many)

    names = runner_names(tasks, suite, options, rules)
    sandbox = sandbox_for(tasks, names, rules)
    tasks = as_written = as_they_are_run(tasks, rules)
    every_skill = [skill for chain in skills.values() for skill in chain]
    if client := client_for(options, sandbox, rules):
        # A stored plan no longer says whether its model was only the default one.
        options = options.changed(model=model)
        _require_that_it_reads(client.client, every_skill, tasks, suite)
    tasks = tuple(
        without_copies(t, every_skill, suite.files, in_a_client=bool(client)) for t in tasks
    )

    inputs = RunnerInputs(
        skills=skills,
        tasks=tasks,
        suite_files=suite.files,
        model=model,
        sandbox=sandbox,
        limits=rules.limits,
        allowed_commands=rules.allowed_commands,
        model_takes_tools=all(provider_of(each).takes_tools for each in models.values()),
        client=client,
        staging=Staging.of(suite, every_skill, rules.allowed_hosts),
    )
    runners = [r.with_baseline_model(models["baseline_model"]) for r in runners_for(inputs, names)]
    has_work = any(runner.has_a_workspace for runner in runners)
    _require_tools(models, tasks, has_work=has_work)
    checker = _checker(inputs)
    if judge is None:
        _require_checks(tasks, checker, options)
    scorer = _scorer(
        judge, tasks, suite, options, has_work=has_work or any(t.user or t.mocks for t in tasks)
    )

    copy_notes = list(_notes_on_copies(as_written, tasks))
    if isinstance(scorer, GradedScorer):
        tasks = tuple(t.model_copy(update={"rubric": t.rubric or DEFAULT_RUBRIC}) for t in tasks)

    used = [runner for runner in runners if runner.task_ids]
    # The skills of a whole suite's tasks are no one skill whose every file should be used.
    changed = [] if holds_skills_of_tasks(comparison.candidate) else list(changed_files(skills))
    changed = [file for file in changed if parts.is_at_stake(file, skills, used)]
    supplies = Supplies(tasks, suite.files, has_a_client=bool(client))
    denied = needs.denied_needs(skills, supplies, has_a_workspace=has_work)
    for side, lacking in parts.parts_denied(skills, used).items():
        denied[side] = denied.get(side, frozenset()) | lacking
    plan = ComparisonPlan(
        subject=comparison.candidate.name,
        options=with_rounds_for_its_gate(options, len(tasks), scorer.scale),
        model=model,
        max_tokens=max_tokens_for(options),
        tasks=tasks,
        runners=tuple(runners),
        known_blind_spots=_distinct(
            *foreseen.of_files(changed, used),
            *(comparison.blind_spots_in_a_client if client else comparison.blind_spots),
            *foreseen.of_workspaces(tasks, used),
            *needs.of_unmet_needs(skills, supplies),
            *parts.of_parts_left_out(skills, used),
            *foreseen.of_checks(tasks),
            *harbor.blind_spots(tasks, rules.allowed_hosts),
            *foreseen.of_tasks_without_skills(tasks, comparison.candidate),
            *foreseen.of_refused_tasks(suite.refused),
        ),
        tasks_left_out=len(whole) - len(tasks),
        unmet_needs=denied,
        parts_to_exercise=parts.parts_to_exercise(skills, used),
        files_to_exercise=tuple(
            file
            for file in changed
            if foreseen.can_be_exercised(file, used) and not foreseen.is_pasted(file, used)
        ),
        checker=checker,
        simulator=simulator_for(options, judge)
        if any(t.needs_the_simulator for t in tasks)
        else None,
        images=_images(inputs),
        scorer=scorer,
        method_version=LATEST_METHOD,
        skill_text="\n\n".join(skill.body.strip() for skill in skills[Side.CANDIDATE]),
    )
    is_unused = rules.sandbox.toolchain and plan.images
    unused = ["A container does not see the toolchain."] if is_unused else []
    return RunRequest(
        plan.model_copy(
            update={"notes": (*judge_notes, *_notes(plan, suite), *copy_notes, *unused)}
        ),
        candidate=comparison.candidate,
        baseline=comparison.baseline,
        suite=suite,
        files=inputs.kept_files,
        queries=comparison.queries,
    )


def _baseline_model(options: Options) -> str | None:
    try:
        return options.baseline_model and answering_model(
            options.changed(model=options.baseline_model)
        )
    except OptionError as error:
        raise OptionError("baseline_model", str(error)) from error


def _require_tools(models: Mapping[str, str], tasks: Sequence[Task], *, has_work: bool) -> None:
    for field in (field for field, model in models.items() if is_local(model)):
        if has_work:
            raise OptionError("runner", "A local model cannot call tools. Choose the chat runner.")
        if mocked := [task.id for task in tasks if task.mocks]:
            problem = f"A local model cannot call the mocks of {named(mocked)}."
            raise OptionError(field, f"{problem} Choose one that takes tools.")


def _require_that_it_reads(
    client: Client, skills: Sequence[Skill], tasks: Sequence[Task], suite: Suite
) -> None:
    """What a repository or a set-up holds is looked at once the workspace is there."""
    replaced = {path for skill in skills for path in skill.replaced_files}
    for main in (skill.main for skill in skills if skill.kind is Kind.INSTRUCTIONS):
        for task in tasks:
            files = {n: suite.files[path] for n, path in task.files.items() if n not in replaced}
            if why := client.why_unread(main, files.get):
                raise OptionError(
                    "runner", f"{why}. Measure the file that it reads, or choose another."
                )
            if task.machine:
                raise OptionError(
                    "runner", f"Harbor's task {task.id} has no place for {main}. Choose agent."
                )


def _checker(inputs: RunnerInputs) -> WorkChecker | None:
    if not any(task.checks_work for task in inputs.tasks):
        return None
    paths = {path for task in inputs.tasks for path in task.suite_paths}
    return WorkChecker(
        sandbox=inputs.sandbox,
        suite_files=inputs.keep_suite_files(paths),
        uncounted=uncounted_patterns(inputs.tasks, inputs.skills),
        staging=inputs.staging,
    )


def _distinct(*spots: BlindSpot) -> tuple[BlindSpot, ...]:
    return tuple(dict.fromkeys(spots))


def _images(inputs: RunnerInputs) -> Images | None:
    environments = [task.environment for task in inputs.tasks if task.environment]
    if not (environments or inputs.sandbox.is_a_container):
        return None
    paths = {path for each in environments for path in each.files.values()}
    has_a_proxy = inputs.staging.allowed_hosts or any(
        t.setup or t.network or (t.machine and t.machine.tests_have_network) for t in inputs.tasks
    )
    has_an_outlet = inputs.client or has_a_proxy or any(t.mocks.commands for t in inputs.tasks)
    return Images(
        suite_files=inputs.keep_suite_files(paths),
        # It relays the calls of a real client, a proxy and mock commands.
        needs_the_default_image=bool(inputs.sandbox.is_a_container or has_an_outlet),
    )


def _scorer(
    judge: str | None, tasks: Sequence[Task], suite: Suite, options: Options, *, has_work: bool
) -> Scorer:
    if judge is None:
        return AssertionsScorer.create()
    scorer = JUDGE_SCORERS[options.scoring or suite.format.default_scoring]
    if is_local(judge) and not scorer.suits_local_models:
        raise OptionError("scoring", "A local model cannot grade on a rubric. Choose pairwise.")
    return scorer.create(judge, has_work=has_work, has_criteria=any(t.rubric for t in tasks))


def _notes_on_copies(as_written: Sequence[Task], tasks: Sequence[Task]) -> Iterator[str]:
    if cleaned := [old.id for old, new in zip(as_written, tasks, strict=True) if old != new]:
        yield f"A copy of what is measured is left out of the starting files of {named(cleaned)}."


def _notes(plan: ComparisonPlan, suite: Suite) -> Iterator[str]:
    yield from dict.fromkeys(note for runner in plan.used_runners for note in runner.notes())
    yield from plan.warnings()
    yield from harbor.notes(plan.tasks)
    if unjudged := [] if plan.judge else [task.id for task in plan.tasks if task.rubric]:
        yield f"With no judge, nothing weighs the expectations of {named(unjudged)}."
    if suite.unreviewed:
        yield "The suite is a draft that nobody has reviewed."
    if any(map(is_local, plan.models.values())):
        yield (
            "A tiny local model shows the mechanics only. Its verdict says nothing about how the "
            "skill fares on a hosted model."
        )


def _require_checks(tasks: Sequence[Task], checker: WorkChecker | None, options: Options) -> None:
    if options.scoring == "graded":
        raise OptionError("scoring", "Grading takes a judge, and the judge provider is none.")
    uncounted = checker.uncounted if checker else {}
    if bare := [task.id for task in tasks if task.check_count == len(uncounted.get(task.id, ()))]:
        raise OptionError(
            "judge_provider",
            f"With no judge every task needs assertions or hidden tests, and these have none: "
            f"{named(bare)}. Add some, or choose a judge.",
        )
