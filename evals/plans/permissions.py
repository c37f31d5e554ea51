"""A permission is one thing that a server's rules may allow, and that some work would need."""

from collections.abc import Iterable
from enum import StrEnum

from evals.runners.allowlist import why_forbidden
from evals.workspace.network.hosts import is_one_host
from judges.values import Text, Value


class Rule(StrEnum):
    """Each value is the field of the policy that holds the rule."""

    PROGRAMS = "allowed_commands"
    HOSTS = "allowed_hosts"
    HIDDEN_TESTS = "allows_hidden_tests"
    CLIENTS = "allows_clients"
    IMAGES = "allows_images"
    BUILDS = "allows_builds"


class Permission(Value):
    rule: Rule
    # A rule that is a list allows one program or host at a time.
    name: Text = ""

    @property
    def can_be_given(self) -> bool:
        """A model may have written the name, so a pattern for many hosts is never offered."""
        if self.rule is Rule.PROGRAMS:
            return not why_forbidden(self.name)
        return is_one_host(self.name) if self.rule is Rule.HOSTS else not self.name


def to_run(programs: Iterable[str]) -> tuple[Permission, ...]:
    return _each(Rule.PROGRAMS, programs)


def to_reach(hosts: Iterable[str]) -> tuple[Permission, ...]:
    return _each(Rule.HOSTS, hosts)


def _each(rule: Rule, names: Iterable[str]) -> tuple[Permission, ...]:
    asked = (Permission(rule=rule, name=name) for name in sorted(set(names)))
    return tuple(each for each in asked if each.can_be_given)
