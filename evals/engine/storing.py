"""Keep skills and suites. The same content makes no new version."""

import hashlib
from collections.abc import Mapping, Sequence

from evals.engine.transactions import engine_transaction
from evals.formats import skill as skill_format
from evals.formats import suite as suite_format
from evals.formats.trigger_set import Query
from evals.models import Skill, SkillVersion, Standing, StoredFile, Suite, SuiteVersion


@engine_transaction
def store_skill(content: skill_format.Skill) -> SkillVersion:
    skill, _ = Skill.objects.get_or_create(name=content.name)
    Standing.objects.get_or_create(skill=skill, defaults={"description": content.description})
    return skill.versions.filter(digest=content.digest).first() or skill.versions.create(
        number=skill.versions.count() + 1,
        digest=content.digest,
        manifest=store_files(content.files),
        description=content.description,
    )


@engine_transaction
def store_suite(skill: Skill, content: suite_format.Suite) -> SuiteVersion:
    known = SuiteVersion.objects.filter(suite__skill=skill, digest=content.digest).first()
    if known:
        return known
    suite, _ = Suite.objects.get_or_create(skill=skill, name=content.name[:200])
    return suite.versions.create(
        number=suite.versions.count() + 1,
        digest=content.digest,
        manifest=store_files(content.files),
        task_count=len(content.tasks),
        unreviewed=content.unreviewed,
    )


def store_queries(skill: Skill, queries: Sequence[Query]) -> None:
    skill.queries = [query.model_dump() for query in queries]
    skill.save(update_fields=["queries"])


def store_files(files: Mapping[str, bytes]) -> dict[str, str]:
    manifest = {path: hashlib.sha256(content).hexdigest() for path, content in files.items()}
    StoredFile.objects.bulk_create(
        [StoredFile(digest, files[path]) for path, digest in manifest.items()],
        ignore_conflicts=True,
    )
    return manifest
