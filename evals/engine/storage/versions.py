"""Stores and deletes skills and suites. The same content makes no new version."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import partial

from django.db.models import Q, QuerySet
from django.utils import timezone

from evals import documents
from evals.engine.storage.packs import delete_unused_packs
from evals.engine.storage.transactions import after_commit, engine_transaction, lock, lock_by_name
from evals.formats.skills import skill as skill_format
from evals.formats.suites import suite as suite_format
from evals.formats.trigger_set import Query
from evals.models import (
    Call,
    ParsedSuite,
    Run,
    Skill,
    SkillStatus,
    SkillVersion,
    StoredFile,
    Suite,
    SuiteVersion,
)
from evals.models.skills import current_changed
from evals.models.texts import delete_unused_texts
from evals.plans.projects import DEFAULT_PROJECT

CHUNK = 500
# A file with more than this share of a suite's tasks is the suite, and no mere part of it.
LARGEST_PART = 0.8


@engine_transaction
def store_skill(
    content: skill_format.Skill, project: str = DEFAULT_PROJECT, *, make_current: bool = True
) -> SkillVersion:
    lock_by_name("versions")
    skill, _ = Skill.objects.get_or_create(project=content.stored_in or project, name=content.name)
    first_status = {"description": content.description, "listing": content.listing}
    SkillStatus.objects.get_or_create(first_status, skill=skill)
    version = skill.versions.filter(digest=content.digest).first() or skill.versions.create(
        number=skill.versions.count() + 1,
        digest=content.digest,
        manifest=store_files(content.files),
        description=content.description,
    )
    # To run a stored version again is not to choose it.
    if make_current and not content.stored_in:
        set_current(version)
    return version


@engine_transaction
def store_suite(
    skill: Skill, content: suite_format.Suite, *, make_current: bool = True
) -> SuiteVersion:
    lock_by_name("versions")
    identity = {"digest": content.digest, "format": content.format.name}
    version = SuiteVersion.objects.filter(suite__skill=skill, **identity).first()
    if version is None:
        suite, _ = Suite.objects.get_or_create(skill=skill, name=content.name[:200])
        version = suite.versions.create(
            number=suite.versions.count() + 1,
            manifest=store_files(content.files),
            task_count=len(content.tasks),
            unreviewed=content.unreviewed,
            **identity,
        )
        parsed = documents.dump(suite_format.SuiteContent.of(content))
        ParsedSuite.objects.create(version=version, data=parsed)
    if make_current and not content.is_stored:
        set_current(version)
    return version


def is_part_of_the_current_suite(skill: Skill, content: suite_format.Suite) -> bool:
    """Say whether these are some of its tasks, copied out to be tried, and perhaps reworded."""
    current, count = skill.suite_versions().first(), len(content.tasks)
    if not current or count > LARGEST_PART * current.task_count:
        return False
    # Under the same name it is the suite itself, cut down, unless too little is left to be one.
    is_a_remnant = count < suite_format.FEWEST_TASKS <= current.task_count
    if current.suite.name == content.name and not is_a_remnant:
        return False
    known = {key for task in current.read().tasks for key in (task.id, task.turns)}
    return 2 * sum(task.id in known or task.turns in known for task in content.tasks) >= count


@engine_transaction
def set_current(version: SkillVersion | SuiteVersion) -> None:
    lock_by_name("versions")
    if isinstance(version, SkillVersion) and version.skill.current != version:
        after_commit(partial(current_changed.send_robust, Skill, skill=version.skill))
    version.made_current_at = timezone.now()
    version.save(update_fields=["made_current_at"])


@engine_transaction
def store_queries(skill: Skill, queries: Sequence[Query]) -> None:
    skill.queries = [documents.dump(query) for query in queries]
    skill.save(update_fields=["queries"])


@engine_transaction
def store_files(files: Mapping[str, bytes]) -> dict[str, str]:
    manifest = {path: hashlib.sha256(content).hexdigest() for path, content in files.items()}
    contents = {digest: files[path] for path, digest in manifest.items()}
    rows = [StoredFile(digest, contents[digest]) for digest in sorted(contents)]
    StoredFile.objects.bulk_create(rows, ignore_conflicts=True)
    return manifest


def runs_that_use(skill: Skill) -> QuerySet[Run]:
    return Run.objects.filter(Q(candidate__skill=skill) | Q(baseline__skill=skill))


@engine_transaction
def delete_skill(skill: Skill) -> None:
    """The calls and files that nothing else uses go with it. Its spend stays booked."""
    runs = runs_that_use(skill)
    lock(runs)
    lock_by_name("versions")
    shared = Call.objects.filter(steps__run__in=Run.objects.exclude(pk__in=runs)).values("pk")
    Call.objects.filter(steps__run__in=runs).exclude(pk__in=shared).only("pk").delete()
    # These were bought for rounds that were then cancelled.
    Call.objects.filter(paid_by__in=runs, steps=None).only("pk").delete()
    digests = _digests(skill.versions.all(), SuiteVersion.objects.filter(suite__skill=skill))
    skill.delete()
    unused = sorted(digests - _digests(SkillVersion.objects.all(), SuiteVersion.objects.all()))
    for start in range(0, len(unused), CHUNK):
        StoredFile.objects.filter(pk__in=unused[start : start + CHUNK]).delete()
    while delete_unused_texts():
        pass
    delete_unused_packs()


def _digests(skills: QuerySet[SkillVersion], suites: QuerySet[SuiteVersion]) -> set[str]:
    return {
        digest
        for versions in (skills, suites)
        for manifest in versions.values_list("manifest", flat=True).iterator()
        for digest in manifest.values()
    }
