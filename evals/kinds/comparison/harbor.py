"""Before a run of Harbor's tasks is paid for, these say how it differs from a trial there."""

from collections.abc import Iterator, Mapping, Sequence

from evals.plans.blind_spots import Blindness, BlindSpot, Remedy, named
from evals.plans.permissions import Permission, to_reach
from evals.workspace.network.hosts import how_to_allow, not_allowed
from judges.tasks import Task


def blind_spots(tasks: Sequence[Task], allowed: Sequence[str]) -> Iterator[BlindSpot]:
    wanted = {task.id: task.machine.wanted_hosts for task in tasks if task.machine}
    ids, hosts = _lacking(wanted, allowed)
    if ids:
        yield BlindSpot(
            kind=Blindness.HOST_REFUSED,
            detail=f"An answer to {', '.join(ids)} is likely to need {named(hosts)}.",
            fix=how_to_allow(hosts),
            remedy=Remedy(permissions=to_reach(hosts)),
        )


def permissions_for_tests(tasks: Sequence[Task], allowed: Sequence[str]) -> tuple[Permission, ...]:
    wanted = (host for task in tasks if task.machine for host in task.machine.tests_wanted_hosts)
    return to_reach(not_allowed(wanted, allowed))


def warnings(tasks: Sequence[Task], allowed: Sequence[str]) -> Iterator[str]:
    machines = {task.id: task.machine for task in tasks if task.machine}
    ids, hosts = _lacking({id_: m.tests_wanted_hosts for id_, m in machines.items()}, allowed)
    if ids:
        yield (
            f"The tests of {named(ids)} download their tools. A task whose tests cannot start "
            f"without that is not run. {how_to_allow(hosts)}"
        )


def notes(tasks: Sequence[Task]) -> Iterator[str]:
    if any(task.machine for task in tasks):
        yield (
            "A task's time limit counts only the time in tools here. Harbor counts the model's "
            "time too, so an answer may finish here that would be stopped there."
        )


def _lacking(
    wanted: Mapping[str, Sequence[str]], allowed: Sequence[str]
) -> tuple[list[str], list[str]]:
    """Give the tasks that lack a host, and all the hosts that they lack."""
    lacking = {task_id: not_allowed(hosts, allowed) for task_id, hosts in wanted.items()}
    ids = [task_id for task_id, hosts in lacking.items() if hosts]
    return ids, sorted({host for hosts in lacking.values() for host in hosts})
