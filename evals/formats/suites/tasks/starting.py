"""Reads what a task starts from: its repository, its set-up and its variables."""

from pathlib import Path
from urllib.parse import urlsplit

from evals.formats.files.intake import tidy_path
from evals.formats.findings import quoted
from evals.formats.repository.sources import SourceError, parts_left_out, revision_at, top_above
from evals.formats.suites.file_source import Source
from evals.formats.suites.suite_files import SuiteFiles
from evals.formats.suites.tasks.schema import RepositoryEntry, StartingEntry
from evals.formats.syntax.document import Document, Place, keys_of
from judges.tasks import Revision

STARTING_KEYS = keys_of(StartingEntry)
_EXAMPLE = "Write {path: ../app, ref: v2.1}, or a `url` in place of `path`"


def read_start(
    document: Document, parent: Place, subject: str, files: SuiteFiles
) -> dict[str, object]:
    """Give the fields of a task that the suite, or one task, sets."""
    if not set(STARTING_KEYS) & set(document.keys_at(parent)):
        return {}
    if (entry := document.read(StartingEntry, parent, subject)) is None:
        return {}
    fields: dict[str, object] = {"env": entry.env}
    if entry.setup is not None:
        fields["setup"] = tuple(entry.setup)
    if entry.repository:
        place = (*parent, "repository")
        document.refuse_other_keys(place, keys_of(RepositoryEntry), f"the repository of {subject}")
        try:
            fields["repository"] = _revision(document, place, entry.repository, files)
        except SourceError as error:
            name = f" {quoted(entry.repository.path)}" if entry.repository.path else ""
            document.error(place, f"in {subject}, the repository{name} {error.problem}", error.fix)
    return fields


def _revision(
    document: Document, place: Place, entry: RepositoryEntry, files: SuiteFiles
) -> Revision:
    if bool(entry.path) == bool(entry.url):
        raise SourceError("must have either `path` or `url`", _EXAMPLE)
    if entry.url:
        check_url(entry.url)
    key, source = f"{entry.path or entry.url}@{entry.ref}", files.sources[0]
    if key not in files.pins.repositories:
        if source.location:
            found = _on_this_machine(entry, source)
            for part in parts_left_out(found.commit) if entry.path else ():
                fix = "If a task needs them, give them under `files`, or fetch them in `setup`"
                document.warn(place, f"the repository {quoted(entry.path)} has {part}", fix)
        elif entry.url or key in files.given_pins.repositories:
            found = files.given_pins.repositories.get(key, Revision())
        else:
            fix = "Give its `url`, or run the suite from its folder, adding --server for a server"
            raise SourceError("is a path, which an upload or a zip cannot follow", fix)
        files.pins.repositories[key] = found.model_copy(update=entry.model_dump())
    return files.pins.repositories[key]


def _on_this_machine(entry: RepositoryEntry, source: Source) -> Revision:
    assert source.location
    main = (source.location.original / source.main).with_name(source.main_name)
    own, top, revision = top_above(main.parent), None, Revision()
    if entry.path:
        top = permitted_repository((main.parent / tidy_path(entry.path)).resolve(), main.parent)
        revision = revision_at(top, entry.ref, source.location.head if top == own else "")
    if own is None:
        return revision
    # A test or a solution from outside the suite's folder may be the project's own file.
    secrets = {main, *(source.location.original / each for each in source.secrets)}
    paths = (p.relative_to(own).as_posix() for p in secrets if p.is_relative_to(main.parent))
    sign = "" if top == own else main.relative_to(own).as_posix()
    withheld = {"withheld": tuple(sorted(paths)), "withheld_if_it_held": sign}
    return revision.model_copy(update=withheld)


def permitted_repository(top: Path, suite_folder: Path) -> Path:
    """A suite may be a stranger's, so it can name only what its user plainly meant to share."""
    places = (top_above(suite_folder), Path.cwd().resolve())
    if not any(each and top.is_relative_to(each) for each in places):
        raise SourceError(
            "lies outside the suite's own repository and the working folder",
            "Run skilleval from a folder that holds it",
        )
    if not top.is_dir():
        raise SourceError("was not found", "Correct the path, which starts at the suite's file")
    return top


def check_url(url: str) -> None:
    fix = "Give an https:// address with no name or password. Clone a private one, and give `path`"
    try:
        parts = urlsplit(url)
        is_plain = parts.hostname and parts.port != 0 and "@" not in parts.netloc
    except ValueError as error:
        raise SourceError("has a `url` that cannot be read", fix) from error
    if not (is_plain and parts.scheme in ("http", "https") and url.isprintable()) or parts.query:
        raise SourceError("has a `url` that cannot be used", fix)
