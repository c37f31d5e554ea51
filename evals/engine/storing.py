"""Keep skills and suites. The same content makes no new version."""

import hashlib
from collections.abc import Mapping

from evals.engine.database import exclusively
from evals.formats import skill as skill_format
from evals.formats import suite as suite_format
from evals.models import Skill, SkillVersion, StoredFile, Suite, SuiteVersion


@exclusively
def store_skill(content: skill_format.Skill) -> SkillVersion:
    skill, _ = Skill.objects.get_or_create(name=content.name)
    return skill.versions.filter(digest=content.digest).first() or skill.versions.create(
        number=skill.versions.count() + 1,
        digest=content.digest,
        manifest=_store_files(content.files),
        description=content.description,
    )


@exclusively
def store_suite(skill: Skill, content: suite_format.Suite) -> SuiteVersion:
    known = SuiteVersion.objects.filter(suite__skill=skill, digest=content.digest).first()
    if known:
        return known
    suite, _ = Suite.objects.get_or_create(skill=skill, name=content.name[:200])
    return suite.versions.create(
        number=suite.versions.count() + 1,
        digest=content.digest,
        manifest=_store_files(content.files),
        task_count=len(content.tasks),
    )


def _store_files(files: Mapping[str, bytes]) -> dict[str, str]:
    manifest = {path: hashlib.sha256(content).hexdigest() for path, content in files.items()}
    StoredFile.objects.bulk_create(
        [StoredFile(digest, files[path]) for path, digest in manifest.items()],
        ignore_conflicts=True,
    )
    return manifest
