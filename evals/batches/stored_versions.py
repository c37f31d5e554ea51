"""Matches an uploaded skill with what is stored under its name."""

from dataclasses import dataclass, replace
from typing import Self

from evals.formats.repository.skills import RepositorySkill
from evals.formats.skills.kinds import KIND_FILE
from evals.models import Skill, SkillVersion, SuiteVersion
from evals.models.skills import CURRENT_FIRST
from evals.numbers import counted

# Two versions of one text share more than this part of the shorter one's words.
LEAST_SHARED_WORDS = 0.4


@dataclass(frozen=True)
class Match:
    upload: RepositorySkill
    stored: Skill | None = None
    # The current one comes first.
    versions: tuple[SkillVersion, ...] = ()
    # It takes this if it came with no suite.
    stored_suite: SuiteVersion | None = None

    @classmethod
    def of(cls, upload: RepositorySkill, project: str) -> Self:
        stored = Skill.objects.filter(project=project, name=upload.name).first()
        if stored is None or upload.skill is None:
            return cls(upload)
        versions = tuple(stored.versions.defer("manifest").order_by(*CURRENT_FIRST))
        suite = None if upload.suite else stored.suite_versions().first()
        return cls(upload, stored, versions, suite)

    @property
    def with_a_suite(self) -> RepositorySkill:
        suite = self.stored_suite
        return replace(self.upload, suite=suite.read()) if suite else self.upload

    @property
    def before(self) -> RepositorySkill | None:
        version = self._previous
        return RepositorySkill(self.upload.folder, version.read()) if version else None

    @property
    def warning(self) -> str:
        if self.stored and self.stored.archived_at:
            return f"{self.stored} is archived, so the portfolio hides it until it is restored."
        if self._is_unlike_the_current:
            return (
                f"This becomes a version of {self.versions[0]}, yet has little of its text. If it "
                "is another thing of the same name, give it a project of its own."
            )
        if (same := self._same) and same != self.versions[0]:
            return f"This is {same} again, which takes the place of v{self.versions[0].number}."
        return ""

    @property
    def _same(self) -> SkillVersion | None:
        digest = self.upload.skill and self.upload.skill.digest
        return next((each for each in self.versions if each.digest == digest), None)

    @property
    def _is_unlike_the_current(self) -> bool:
        skill = self.upload.skill
        if not (skill and self.versions) or self._same:
            return False
        old, new = (set(each.body.lower().split()) for each in (self.versions[0].read(), skill))
        return len(old & new) < LEAST_SHARED_WORDS * min(len(old), len(new))

    def described(self, is_against_another_version: bool) -> str:
        """Say which version it will be, and which suite and baseline it will get."""
        upload = self.upload
        if upload.errors or upload.skill is None:
            return f"{upload.name}: will not be run. {upload.errors[0]}"
        same = self._same
        version = f"the same as v{same.number}" if same else f"to be v{len(self.versions) + 1}"
        baseline = self._previous if is_against_another_version else None
        against = f"v{baseline.number}" if baseline else f"no {upload.skill.kind}"
        files = counted(len(upload.skill.files.keys() - {KIND_FILE}), "file")
        return f"{upload.name} ({version}): {files}, and {self._suite}, against {against}."

    @property
    def _suite(self) -> str:
        if stored := self.stored_suite:
            return f"its stored {stored}, of {counted(stored.task_count, 'task')}"
        suite = self.upload.suite
        return f"a suite of {counted(len(suite.tasks), 'task')}" if suite else "no suite"

    @property
    def _previous(self) -> SkillVersion | None:
        digest = self.upload.skill and self.upload.skill.digest
        return next((each for each in self.versions if each.digest != digest), None)
