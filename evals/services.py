"""All that a way in may call to spend: the command line, the API, the pages and watches alike.

Each function raises OptionError or RunStateError, with a message for the person who asked.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from django.conf import settings
from django.dispatch import Signal
from django.utils import timezone

from evals.batches.search.stages import next_stage
from evals.commits.mirror import Mirror
from evals.engine.calls.budget import check_a_limit_can_be_set, check_limits_can_be_kept, unpriced
from evals.engine.calls.forecasts import likely_overruns, precedents_for
from evals.engine.runs import control, submission
from evals.engine.runs.submission import Origin as Origin
from evals.engine.steps import leases
from evals.engine.steps.abilities import clients_of_workers, sandbox_blind_spots, server_sandbox
from evals.engine.storage.packs import uploaded_commits
from evals.engine.storage.transactions import after_commit, engine_transaction
from evals.kinds.comparison.blind_spots.foreseen import ALLOW_A_PROGRAM
from evals.models import Job, Policy, Run
from evals.plans.blind_spots import BlindSpot, named
from evals.plans.estimate import Estimate, estimate
from evals.plans.model_defaults import DEFAULT_JUDGES, who_is_asked
from evals.plans.options import OptionError
from evals.plans.permissions import Permission, Rule
from evals.plans.plan import Plan
from evals.plans.results import NO_VERDICT
from evals.plans.rules import Rules
from evals.plans.work import SkippedSkill, Work
from evals.providers.prices import may_be_mistyped
from evals.providers.registry import PROVIDERS, display_name, is_local

# This is sent once work for the server's workers has been committed.
work_queued = Signal()

RUNS_LOOKED_AT = 200
_SERVER = Origin()
# For each rule that can refuse work, this gives the option to change and what the work would do.
_WISHES = {
    Rule.HIDDEN_TESTS: ("tasks", "runs a suite's hidden tests or set-up"),
    Rule.HOSTS: ("tasks", "reaches {}"),
    Rule.CLIENTS: ("runner", "runs a real client"),
    Rule.IMAGES: ("tasks", "pulls a suite's images"),
    Rule.BUILDS: ("tasks", "builds a suite's images"),
}


@dataclass(frozen=True)
class Preview:
    estimate: Estimate
    # This says who answers and who judges, and why.
    models: str
    # The first are about the plans, and the second about the files that were read.
    plan_warnings: list[str]
    file_warnings: list[str]
    blind_spots: list[BlindSpot]
    # These skills of a batch were meant to run, and cannot.
    not_run: list[SkippedSkill]
    # These say which limit or budget the work is likely to meet.
    overruns: list[str]
    # The work can start without these, and is likely to be refused them as it goes.
    wanted: list[Permission]

    @property
    def limitations(self) -> list[str]:
        """Say what the work will not show, which matters more than any fault in a file."""
        # A skill that has a blind spot is named with that, and with its fix.
        otherwise_unnamed = (each for each in self.not_run if not each.blind_spots)
        return [
            *self.overruns,
            *(f"{each.skill} will not be run. {each.reason}" for each in otherwise_unnamed),
            *(f"Blind spot: {spot}" for spot in self.blind_spots),
            *self.plan_warnings,
        ]

    @property
    def warnings(self) -> list[str]:
        found = [*self.file_warnings, *self.limitations]
        wanted = (each for each in self.wanted if each.rule is Rule.PROGRAMS)
        if programs := [each.name for each in wanted if each.can_be_given]:
            found.append(
                f"The agent is told to use {named(programs)}, and may not. Allow that "
                f"{ALLOW_A_PROGRAM}."
            )
        return found


def preview(work: Work, origin: Origin | None = _SERVER, *, has_records: bool = True) -> Preview:
    """Say what the work is likely to cost at the prices that it will be booked at.

    This stores and spends nothing. `origin` is None for work that is meant for a server elsewhere.
    """
    policy = (Policy.current() if has_records else Policy()).with_prices(
        origin.prices if origin else {}
    )
    earlier = precedents_for(work.foreseen_plans) if has_records else None
    asked = (each for plan in work.plans for each in who_is_asked(plan.options, plan.models))
    plan_warnings = (warning for plan in work.foreseen_plans for warning in plan.warnings())
    likely = estimate(work.foreseen_plans, policy.cost, earlier)
    # A server elsewhere has its own prices and budget, and gives its own warnings.
    overruns = likely_overruns(work.plans, likely, policy, from_ci=origin.from_ci) if origin else ()
    subjects = [f"It measures {named(work.subjects)}."] if work.subjects else []
    return Preview(
        estimate=likely,
        overruns=list(overruns),
        wanted=list(dict.fromkeys(p for plan in work.plans for p in plan.wanted_permissions())),
        models=" ".join([*subjects, *dict.fromkeys(asked)]),
        plan_warnings=list(dict.fromkeys(plan_warnings)),
        file_warnings=list(dict.fromkeys(map(str, work.warnings))),
        blind_spots=list(
            dict.fromkeys(_foreseen_blind_spots(work, origin.owner if origin else None))
        ),
        not_run=[each for each in work.skipped if each.status in ("invalid", "not-measured")],
    )


def _foreseen_blind_spots(work: Work, owner: str | None) -> Iterator[BlindSpot]:
    by_skill = [(plan.subject, plan.foreseen_blind_spots()) for plan in work.plans]
    for plan in work.plans if owner else ():
        unseen = sandbox_blind_spots(plan, is_for_the_server=owner == Run.SERVER)
        by_skill.append((plan.subject, unseen))
    by_skill += [(each.skill, each.blind_spots) for each in work.skipped]
    for name, spots in by_skill:
        yield from (spot.of_skill(name) if work.is_batch else spot for spot in spots)


def needed_permissions(work: Work, found: Preview) -> list[Permission]:
    """Give all that a server's rules have to allow for the work to go as it should."""
    remedies = (spot.remedy for spot in found.blind_spots if spot.remedy)
    as_fixes = (each for remedy in remedies for each in remedy.permissions)
    return [*_required(work.foreseen_plans), *found.wanted, *as_fixes]


def check(work: Work, owner: str = Run.SERVER) -> None:
    """Refuse now what `submit` would refuse, such as a missing key or a forbidden model."""
    _check_allowed(work.foreseen_plans, owner)
    for plan in work.foreseen_plans:
        plan.check_ready()


def submit(work: Work, origin: Origin, then: Callable[[Job], None] | None = None) -> Job:
    """Start the work. `then` is called in the transaction that creates it, and may undo that."""
    check(work, origin.owner)
    prepared = submission.prepare(work, origin)

    @engine_transaction
    def start() -> Job:
        job = submission.start(prepared)
        if then:
            then(job)
        _wake(origin.owner)
        return job

    return start()


def start_next_stage(run: Run, **_: object) -> None:
    """Add a search's next runs as its last one ends, so that it never looks finished too early."""
    if not (run.batch and run.batch.search and (requests := next_stage(run.batch))):
        return
    work = Work(requests)
    submission.start(submission.prepare(work, Origin.of(run), into=run.batch))
    added = run.batch.all_runs().active().exclude(pk=run.pk)
    try:
        check(work, run.owner)
        check_limits_can_be_kept(work.plans, Policy.current().with_prices(run.prices), run.owner)
    except OptionError as refusal:
        # The run that has finished keeps its result, and resuming the search checks these again.
        added.update(status=Run.Status.FAILED, cause=str(refusal), ended_at=timezone.now())
    if not run.is_active:
        # Its last calls were in flight when it was stopped.
        added.update(status=Run.Status.PAUSED, cause=run.cause, shortfall=run.shortfall)
    _wake(run.owner)


@dataclass(frozen=True)
class Payer:
    """Whoever has a run go on is charged for what it spends from then on."""

    person: str
    from_ci: bool = False


@engine_transaction
def _continue(run: Run, payer: Payer | None, action: Callable[[Run], None]) -> None:
    action(run)
    if payer:
        run.all_runs().update(continued_by=payer.person, from_ci=payer.from_ci)


def resume(
    job: Job,
    max_cost: float | None = None,
    owner: str = Run.SERVER,
    *,
    lifts_limit: bool = False,
    payer: Payer | None = None,
) -> None:
    leases.sweep()
    runs = control.runs_to_resume(job)
    _check_allowed([run.plan for run in runs], owner)
    action = partial(control.resume, owner=owner, max_cost=max_cost, lifts_limit=lifts_limit)
    for run in runs:
        _continue(run, payer, action)
    _wake(owner)


def retry_unscored(job: Job, owner: str = Run.SERVER, *, payer: Payer | None = None) -> None:
    runs = control.runs_to_retry(job)
    _check_allowed([run.plan for run in runs], owner)
    for run in runs:
        _continue(run, payer, partial(control.retry_unscored, owner=owner))
    _wake(owner)


def add_rounds(
    run: Run,
    count: int,
    max_cost: float | None,
    owner: str = Run.SERVER,
    *,
    payer: Payer | None = None,
) -> None:
    """`max_cost` is the limit from now on, which counts what the run has spent already."""
    _check_allowed([run.plan], owner)
    if max_cost is not None:
        check_a_limit_can_be_set(run)

    def add(run: Run) -> None:
        control.set_cost_limit(run, max_cost)
        control.add_rounds(run, count, owner)

    _continue(run, payer, add)
    _wake(owner)


def server_rules() -> Rules:
    policy = Policy.current()
    versions: dict[str, str] | None = {}
    if policy.allows_clients:
        # A team's pages may be served by a machine that has no client.
        versions = clients_of_workers() if settings.IS_TEAM else None
    allowed = {
        "allowed_commands": tuple(policy.allowed_commands),
        "allowed_hosts": tuple(policy.allowed_hosts),
        "allowed_models": tuple(policy.allowed_models),
        "client_versions": versions,
    }
    return server_sandbox().model_copy(update=allowed)


def offered_models() -> list[str]:
    """Give those that the rules allow, or else the usual ones and those that have answered here."""
    policy = Policy.current()
    if allowed := policy.allowed_models:
        # The first is the default.
        known_first = sorted(allowed, key=lambda model: may_be_mistyped(model, policy.prices))
        return [display_name(model) for model in known_first]
    usable = [each for each in PROVIDERS.values() if each.has_key() or each.address()]
    usual = [f"{each.name}:{each.default_model}" for each in usable if each.default_model]
    judges = [DEFAULT_JUDGES[each.name] for each in usable if each.name in DEFAULT_JUDGES]
    # A run that reached no verdict may have had a mistyped model.
    latest = Run.objects.order_by("-created_at").values_list("model", "judge", "exit_code")
    used = [
        m for *pair, code in latest[:RUNS_LOOKED_AT] if code not in (None, NO_VERDICT) for m in pair
    ]
    return [display_name(each) for each in dict.fromkeys([*usual, *judges, *used]) if each]


def _check_allowed(plans: Sequence[Plan], owner: str) -> None:
    """A command line has its own user's keys and rules, so only a server's work is checked."""
    if owner != Run.SERVER:
        return
    policy, rules = Policy.current(), server_rules()
    for field, model in dict.fromkeys(each for plan in plans for each in plan.models.items()):
        if problem := _forbidden(policy, model) or unpriced(policy, model):
            raise OptionError(field, problem)
    check_limits_can_be_kept(plans, policy, owner)
    if lacking := [each for each in _required(plans) if not policy.gives(each)]:
        field, wish = _WISHES[lacking[0].rule]
        wish = wish.format(named(each.name for each in lacking if each.rule is Rule.HOSTS))
        raise OptionError(
            field, f"This server {wish} only once an administrator has allowed that under Rules."
        )
    if not _can_be_had({each for plan in plans for each in plan.requirements.commits}):
        raise OptionError(
            "tasks",
            "This server lacks a commit that the suite starts from. Run the suite from its folder, "
            "with --server.",
        )
    if not all(rules.permits(plan.requirements) for plan in plans):
        raise OptionError(
            "runner",
            "Its agent may run commands that this server forbids. Start a new run instead.",
        )


def _can_be_had(commits: set[str]) -> bool:
    """A team's workers have nothing of the machine on which a command line once read a path."""
    lacking = commits and commits - uploaded_commits()
    return not lacking or (not settings.IS_TEAM and all(map(Mirror().has, lacking)))


def _required(plans: Sequence[Plan]) -> Iterator[Permission]:
    """No work starts on a server without these."""
    for plan in plans:
        needs = plan.requirements
        environments = [t.environment for t in plan.tasks if t.environment and needs.containers]
        switches = {
            Rule.HIDDEN_TESTS: needs.hidden_tests,
            Rule.CLIENTS: bool(plan.client),
            Rule.IMAGES: any(each.image for each in environments),
            Rule.BUILDS: any(each.dockerfile for each in environments),
        }
        yield from (Permission(rule=rule) for rule, is_needed in switches.items() if is_needed)
        yield from (Permission(rule=Rule.HOSTS, name=host) for host in needs.hosts)


def _forbidden(policy: Policy, model: str) -> str:
    if model in policy.allowed_models:
        return ""
    if policy.allowed_models:
        allowed = ", ".join(map(display_name, policy.allowed_models))
        return f"{display_name(model)} is not allowed on this server. Choose from: {allowed}."
    # Its name is a folder or a download, which is not for every member to choose.
    if settings.IS_TEAM and is_local(model):
        return "A local model runs on a team's server only once an administrator has allowed it."
    return ""


def _wake(owner: str) -> None:
    if owner == Run.SERVER:
        after_commit(partial(work_queued.send, Run))
