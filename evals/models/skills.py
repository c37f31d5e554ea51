"""Skills and suites. Each distinct content is a version that never changes."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

from django.db import models
from django.dispatch import Signal

from evals import documents
from evals.formats.files.bundle import Bundle
from evals.formats.findings import Finding
from evals.formats.skills import skill as skill_format
from evals.formats.skills.hosts import CODEX_SETTINGS
from evals.formats.skills.kinds import KIND_FILE, Identity
from evals.formats.suites import suite as suite_format
from evals.formats.suites.formats import FORMATS
from evals.formats.trigger_set import Query
from evals.plans.projects import DEFAULT_PROJECT, LONGEST_PROJECT_NAME

# This is sent with `skill`, once another of its versions has become the current one.
current_changed = Signal()

# Where only side branches have brought any version, the first one stands in.
CURRENT_FIRST = (models.F("made_current_at").desc(nulls_last=True), "pk")


def project_field() -> "models.CharField[str, str]":
    return models.CharField(max_length=LONGEST_PROJECT_NAME, default=DEFAULT_PROJECT)


class StoredFile(models.Model):
    """A file is known by its hash, so that versions share the files that did not change."""

    digest = models.CharField(primary_key=True, max_length=64)
    content = models.BinaryField()

    def __str__(self) -> str:
        return self.digest

    @classmethod
    def read(cls, manifest: Mapping[str, str]) -> dict[str, bytes]:
        stored = cls.objects.in_bulk(manifest.values())
        return {path: bytes(stored[digest].content) for path, digest in manifest.items()}


@lru_cache(maxsize=1024)
def _kind_file(digest: str) -> bytes:
    """Every line of a list may ask for one, and what a digest stands for never changes."""
    return StoredFile.read({KIND_FILE: digest})[KIND_FILE]


class Version(models.Model):
    number = models.PositiveIntegerField()
    digest = models.CharField(max_length=64)
    # This maps each file's path to the digest of its StoredFile.
    manifest = models.JSONField()
    # The version that was saved, or run from a main branch, last is the current one.
    made_current_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        abstract = True

    def files(self) -> dict[str, bytes]:
        return StoredFile.read(self.manifest)

    def bundle(self) -> Bundle:
        return Bundle(self.files())


class Skill(models.Model):
    project = project_field()
    name = models.CharField(max_length=200)
    # This is the latest trigger set that was given for it.
    queries = models.JSONField(default=list)
    archived_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["name", "project"], name="one_skill_per_name")
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def full_name(self) -> str:
        """Name its project too, if another skill has the same name."""
        is_shared = Skill.objects.filter(name=self.name).exclude(pk=self.pk).exists()
        return f"{self.name} in the project {self.project}" if is_shared else self.name

    @property
    def trigger_set(self) -> list[Query]:
        found = (documents.load_if_readable(Query, each) for each in self.queries)
        return [query for query in found if query]

    @property
    def current(self) -> "SkillVersion":
        return self.versions.order_by(*CURRENT_FIRST)[0]

    def suite_versions(self) -> "models.QuerySet[SuiteVersion]":
        """Give the versions of all its suites, with the one that a new run takes first."""
        versions = SuiteVersion.objects.filter(suite__skill=self).select_related("suite")
        return versions.order_by(*CURRENT_FIRST)


class SkillVersion(Version):
    skill = models.ForeignKey(Skill, models.CASCADE, related_name="versions")
    description = models.TextField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["skill", "digest"], name="one_skill_per_content"),
            models.UniqueConstraint(fields=["skill", "number"], name="one_skill_per_number"),
        ]

    def __str__(self) -> str:
        return f"{self.skill.name} v{self.number}"

    def read(self) -> skill_format.Skill:
        # A skill with no name of its own took its folder's, which is not among its files.
        files = skill_format.read_skill(self.bundle())
        return replace(files, name=self.skill.name, stored_in=self.skill.project)

    @property
    def identity(self) -> Identity:
        """Say which kind of thing it is, without reading more than one small file."""
        digest = self.manifest.get(KIND_FILE)
        own = {KIND_FILE: _kind_file(digest)} if digest else {}
        return Identity.in_files(dict.fromkeys(self.manifest, b"") | own) or Identity()

    @property
    def absence(self) -> str:
        """Say what it is measured against, such as "no skill" or "no plugin"."""
        return f"no {self.identity.kind}"

    def listing(self) -> str:
        """Give what a host lists for it, reading only the files that bear on that."""
        if KIND_FILE in self.manifest:
            return ""
        needed = self.manifest.keys() & {"SKILL.md", CODEX_SETTINGS}
        files = StoredFile.read({path: self.manifest[path] for path in needed})
        return skill_format.read_skill(Bundle(files)).listing


class Suite(models.Model):
    skill = models.ForeignKey(Skill, models.CASCADE, related_name="suites")
    name = models.CharField(max_length=200)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["skill", "name"], name="one_suite_per_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def current(self) -> "SuiteVersion":
        return self.versions.order_by(*CURRENT_FIRST)[0]


class SuiteVersion(Version):
    suite = models.ForeignKey(Suite, models.CASCADE, related_name="versions")
    # In another format the same tasks are scored differently, so they are another version.
    format = models.CharField(max_length=20)
    task_count = models.PositiveIntegerField()
    unreviewed = models.BooleanField(default=False, help_text="A model's draft, not yet saved.")

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["suite", "digest", "format"], name="one_suite_per_content"
            ),
            models.UniqueConstraint(fields=["suite", "number"], name="one_suite_per_number"),
        ]

    def __str__(self) -> str:
        # Only a skill's versions are called v1 and v2, since a suite often has its skill's name.
        return f"suite “{self.suite.name}” (revision {self.number})"

    def read(self) -> suite_format.Suite:
        document = ParsedSuite.objects.get(version=self).data
        content = documents.load(suite_format.SuiteContent, document)
        suite = suite_format.Suite(
            name=self.suite.name,
            format=FORMATS[self.format].suited_to(content.tasks),
            files=self.files(),
            unreviewed=self.unreviewed,
            is_stored=True,
            **dict(content),
        )
        if suite.digest == self.digest:
            return suite
        problem = f"these are no longer the tasks that were stored and measured as {self}"
        changed = Finding(suite.main_file, None, problem, "Check them, and save a new version")
        return replace(suite, warnings=(changed, *suite.warnings))


class ParsedSuite(models.Model):
    """A suite's tasks are kept apart from its version, which every list of runs reads."""

    version = models.OneToOneField(SuiteVersion, models.CASCADE, primary_key=True, related_name="+")
    data = models.JSONField()

    def __str__(self) -> str:
        return f"tasks of {self.version_id}"
