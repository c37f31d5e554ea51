"""This page takes a skill, or a repository of them, and starts the first run."""

from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.functional import cached_property
from pydantic import TypeAdapter, ValidationError

from evals import services
from evals.batches.plan import drafts_work, library_work
from evals.batches.stored_versions import Match
from evals.engine.storage.versions import store_queries, store_skill, store_suite
from evals.formats.files import layout
from evals.formats.files.bundle import Bundle
from evals.formats.findings import InputError
from evals.formats.limits import MAX_NAME_CHARS
from evals.formats.repository.skills import RepositorySkill, unpacked_library
from evals.formats.skills.frontmatter import UNNAMED
from evals.formats.skills.kinds import KIND_FILE
from evals.formats.skills.plugin_parts import is_a_plugin
from evals.formats.skills.skill import Skill, as_a_whole, read_skill
from evals.formats.suites.harbor.own_skills import skills_of_tasks
from evals.formats.suites.harbor.places import are_tasks
from evals.formats.suites.suite import own_suite, read_suite
from evals.kinds.comparison.planning.request import Comparison, comparison_work, own_queries
from evals.kinds.generation.draft import DraftSpec
from evals.plans.options import OptionError
from evals.plans.projects import project_named
from evals.plans.work import Work
from judges.values import storable
from skilleval_web import resources
from skilleval_web.accounts.access import needs
from skilleval_web.accounts.models import Role
from skilleval_web.pages.current_versions import announce_version
from skilleval_web.pages.navigation import query_parameter
from skilleval_web.pages.option_forms import RunForm, model_field, text_field
from skilleval_web.pages.start_form import start_page
from skilleval_web.uploads import bundle_of

STARTER = resources.TEMPLATES / "starters" / "chat"
_WHEN_THEY_MATTER = ("name", "against", "whole", "draft")
_OF_A_COMPARISON = ("against", "judge_model", "runs")
_BENCH_FILE = "skill-bench.json"


class UploadForm(RunForm):
    skill_text = text_field("SKILL.md", 12, required=False)
    suite_text = text_field("tasks.yaml or evals.json", 12, required=False)
    name = forms.CharField(
        label="Name",
        required=False,
        max_length=MAX_NAME_CHARS,
        help_text="Neither its SKILL.md nor its folder names it.",
    )
    project_name = forms.CharField(
        label="Project", required=False, help_text="It keeps skills of the same name apart."
    )
    against = forms.ChoiceField(
        label="Compare it with",
        required=False,
        choices=[("", "No skill"), ("previous", "Its previous version")],
    )
    whole = forms.BooleanField(
        label="Measure a plugin, or a folder of skills, as one thing", required=False
    )
    draft = forms.BooleanField(
        label="Only draft a suite for each skill that has none",
        required=False,
    )

    model = model_field("Model", "It does the tasks, or drafts them.")

    save_label = "Save without running"
    field_order = ["name", "against", "model", "judge_model", "runs"]

    def __init__(self, request: HttpRequest, initial: dict[str, str]) -> None:
        super().__init__(request, initial)
        self.request = request
        # Reading the upload adds to these. A field that holds something always matters.
        self.mattering = {name for name in _WHEN_THEY_MATTER if self[name].value()}
        self.is_drafting = False

    @property
    def needless(self) -> list[str]:
        texts = (self[name].value() or "" for name in ("skill_text", "suite_text"))
        if not (self.files or any(each.strip() for each in texts)):
            return [*self.fields, "suite", "advanced", "buttons"]
        unused = _OF_A_COMPARISON if self.is_drafting else ()
        return [*(each for each in _WHEN_THEY_MATTER if each not in self.mattering), *unused]

    @property
    def project(self) -> str:
        return project_named(self.cleaned_data["project_name"])

    @property
    def plain_fields(self) -> list[forms.BoundField]:
        return [each for each in super().plain_fields if not each.name.endswith("_text")]

    @cached_property
    def members(self) -> list[RepositorySkill]:
        skill = self._bundle("skill", "SKILL.md")
        suite = self._bundle("suite", "tasks")
        if skill is None:
            if suite:
                self.preview.read.append("Add the skill that this suite tests.")
            return []
        if suite is None and are_tasks(skill.files):
            suite, skill = skill, skills_of_tasks(skill)
        if is_a_plugin(skill.files) or len(layout.outermost_folders(skill.files, "SKILL.md")) > 1:
            self.mattering.add("whole")
        skill = as_a_whole(skill) if self.cleaned_data["whole"] else skill
        has_several = layout.outermost_folders(skill.files, "SKILL.md") not in ([], [""])
        if suite is None and has_several and KIND_FILE not in skill.files:
            members = unpacked_library(skill)
        else:
            read = self._named(read_skill(skill))
            self.preview.warnings += map(str, read.warnings)
            tasks = read_suite(suite, skill) if suite else own_suite(skill)
            members = [RepositorySkill(read.name, read, tasks, own_queries(skill))]
        if len(members) == 1 and members[0].errors:
            raise InputError(*members[0].errors, warnings=members[0].warnings)
        return members

    @cached_property
    def matches(self) -> list[Match]:
        matches = [Match.of(member, self.project) for member in self.members]
        is_against_another = bool(self.cleaned_data["against"])
        self.preview.read += (each.described(is_against_another) for each in matches)
        self.preview.warnings += (each.warning for each in matches if each.warning)
        if any(each.before for each in matches):
            self.mattering.add("against")
        return matches

    def work(self) -> Work | None:
        if not (members := [match.with_a_suite for match in self.matches]):
            return None
        bare = [each for each in members if each.skill and not each.suite]
        if bare and any(each.suite for each in members):
            self.mattering.add("draft")
        if self.cleaned_data["draft"] or (bare and not any(each.suite for each in members)):
            self.is_drafting, self.start_label = True, "Draft tasks"
            self.preview.read.append("A model drafts tasks first, for you to read before any run.")
            drafts = drafts_work(
                members, lambda skill, _: DraftSpec.of(skill.name, "auto"), self.options
            )
            return replace(drafts, is_batch=len(members) > 1 or not drafts.requests)
        before = None
        if self.cleaned_data["against"]:
            before = [old for match in self.matches if (old := match.before)]
        first, *others = members
        options = self.options_for_each_model
        if others or first.skill is None or first.suite is None:
            return library_work(members, options, services.server_rules(), before)
        if before == []:
            raise OptionError("against", f"{first.name} has no other version here.")
        baseline = before[0].skill if before else None
        comparison = Comparison(first.skill, first.suite, baseline, queries=first.queries)
        return comparison_work(comparison, options, services.server_rules())

    def save(self) -> str:
        if not self.members:
            raise OptionError("", "Choose a skill, or paste one.")
        # These say what was stored before, so they are found first.
        matches = self.matches
        skills = [
            (store_skill(member.skill, self.project).skill, member)
            for member in self.members
            if member.skill and not member.errors
        ]
        if not skills:
            raise InputError(*(error for member in self.members for error in member.errors))
        for skill, member in skills:
            if member.suite:
                store_suite(skill, member.suite)
            if member.queries:
                store_queries(skill, member.queries)
        for match in matches:
            if errors := match.upload.errors:
                messages.warning(self.request, f"{match.upload.name} is not saved. {errors[0]}")
            elif match.warning:
                messages.warning(self.request, match.warning)
        if len(skills) > 1:
            return reverse("home")
        skill, member = skills[0]
        if earlier := next(each.versions for each in matches if each.upload is member):
            announce_version(self.request, skill.current, earlier[0])
        return reverse("skill", args=[skill.pk])

    def _named(self, skill: Skill) -> Skill:
        """Without a name, unrelated skills would become versions of one another."""
        if skill.name != UNNAMED or skill.frontmatter.get("name") == UNNAMED:
            return skill
        self.mattering.add("name")
        if not (name := " ".join(storable(self.cleaned_data["name"]).split())):
            raise OptionError("name", "This skill has no name of its own. Give it one.")
        return replace(skill, name=name)

    def _bundle(self, name: str, file_name: str) -> Bundle | None:
        text = self.cleaned_data[f"{name}_text"]
        files = self.files.getlist(name)

        if files and text.strip():
            raise OptionError("", f"There is both a chosen {name} and a pasted one. Clear one.")
        if files:
            bundle = bundle_of(files, _paths(self.data.get(f"{name}_paths", "")))
            if any(PurePosixPath(path).name == _BENCH_FILE for path in bundle.withheld):
                self.preview.warnings.append(
                    f"{_BENCH_FILE} is left out, as it may hold a key. Here this form chooses the "
                    "model, and the server's rules say which programs may run."
                )
            return bundle
        pasted = text.replace("\r\n", "\n").encode()
        return Bundle.from_uploads([(file_name, pasted)]) if text.strip() else None


@needs(Role.EDITOR)
def upload_page(request: HttpRequest) -> HttpResponse:
    initial = {"project_name": query_parameter(request, "project")}
    if "starter" in request.GET:
        skill, suite = ((STARTER / name).read_text("utf-8") for name in ("SKILL.md", "tasks.yaml"))
        initial |= {"skill_text": skill.replace("$name", "my-skill"), "suite_text": suite}
    return start_page(request, UploadForm(request, initial), "upload.html")


def _paths(text: str) -> list[str]:
    with suppress(ValidationError):
        return TypeAdapter(list[str]).validate_json(text)
    return []
