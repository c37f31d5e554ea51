"""Delete a skill, with the calls and files that nothing else uses. Its spend stays booked."""

from django.db.models import Q, QuerySet

from evals.engine.transactions import engine_transaction
from evals.models import Call, Run, Skill, SkillVersion, StoredFile, SuiteVersion

CHUNK = 500


def runs_that_use(skill: Skill) -> QuerySet[Run]:
    return Run.objects.filter(Q(candidate__skill=skill) | Q(baseline__skill=skill))


@engine_transaction
def delete_skill(skill: Skill) -> None:
    runs = runs_that_use(skill)
    shared = Call.objects.filter(steps__run__in=Run.objects.exclude(pk__in=runs)).values("pk")
    Call.objects.filter(steps__run__in=runs).exclude(pk__in=shared).only("pk").delete()
    digests = _digests(skill.versions.all(), SuiteVersion.objects.filter(suite__skill=skill))
    skill.delete()
    unused = sorted(digests - _digests(SkillVersion.objects.all(), SuiteVersion.objects.all()))
    for start in range(0, len(unused), CHUNK):
        StoredFile.objects.filter(pk__in=unused[start : start + CHUNK]).delete()


def _digests(skills: QuerySet[SkillVersion], suites: QuerySet[SuiteVersion]) -> set[str]:
    return {
        digest
        for versions in (skills, suites)
        for manifest in versions.values_list("manifest", flat=True).iterator()
        for digest in manifest.values()
    }
