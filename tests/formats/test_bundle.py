import io
import os
import stat
import zipfile

import pytest

from evals.formats.files.archive import zip_files
from evals.formats.files.bundle import Bundle
from evals.formats.skills.skill import read_skill
from tests.formats.samples import SKILL, evals, refused, said, upload, write


def zip_with(entry: zipfile.ZipInfo | str, data: str, method: int = zipfile.ZIP_STORED) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("SKILL.md", SKILL)
        archive.writestr(entry, data, method)
    return buffer.getvalue()


@pytest.mark.parametrize("name", ["../a", "a/../../b", "/tmp/a", "C:\\a", "..\\a"])
def test_no_entry_of_a_zip_or_upload_leaves_its_folder(name):
    assert "not a path inside the folder" in refused(upload, {"a.zip": zip_with(name, "x")})
    assert "not a path inside the folder" in refused(upload, {"SKILL.md": SKILL, name: "x"})


@pytest.mark.parametrize("name", ["./SKILL.md", "SKILL.md/inner"])
def test_entries_that_would_overwrite_each_other_are_refused(name):
    assert "clashes with another entry" in refused(upload, {"a.zip": zip_with(name, "x")})


def test_a_link_in_a_zip_is_skipped_with_a_warning():
    link = zipfile.ZipInfo("references/a.md")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    bundle = upload({"a.zip": zip_with(link, "../../canary")})
    assert list(bundle.files) == ["SKILL.md"]
    assert "`references/a.md` is a symbolic link" in said(bundle.warnings)


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (b"not a zip", "not a zip, or is damaged"),
        (zip_with("a", "x")[:-30], "not a zip, or is damaged"),
        (zip_with("a", "intact").replace(b"intact", b"broken"), "not a zip, or is damaged"),
        (zip_with("a", "x", zipfile.ZIP_BZIP2), "compressed in an unusual way"),
        (zip_with("caf_.md", "x").replace(b"caf_", b"caf\x82"), "name in the zip is not UTF-8"),
    ],
    ids=["text", "truncated", "corrupt", "bzip2", "code page"],
)
def test_an_unreadable_zip_is_refused_with_the_cause(data, problem):
    assert problem in refused(upload, {"a.zip": data})


def test_links_on_disk_reach_nothing_outside_private_or_withheld(tmp_path):
    write(tmp_path, {"outside/canary.md": "canary"})
    files = {"SKILL.md": SKILL, ".env": "canary", "evals/evals.json": evals({"trap": "canary"})}
    folder = write(tmp_path / "notes", files)
    targets = ["../outside/canary.md", "../outside", ".env", "evals/evals.json", ".", "gone", "6"]
    for number, target in enumerate(targets):
        (folder / str(number)).symlink_to(target)
    (folder / "README.md").symlink_to("SKILL.md")
    os.mkfifo(folder / "pipe")
    skill = read_skill(Bundle.from_path(folder))
    assert list(skill.files) == ["SKILL.md", "README.md"]
    assert said(skill.warnings).count("symbolic link") == len(targets)


def test_a_link_that_the_user_names_is_followed(tmp_path):
    folder = write(tmp_path / "notes", {"SKILL.md": SKILL, "a.md": "A"})
    (tmp_path / "folder").symlink_to(folder)
    (tmp_path / "SKILL.md").symlink_to(folder / "SKILL.md")
    for name in ("folder", "SKILL.md"):
        assert list(Bundle.from_path(tmp_path / name).files) == ["SKILL.md", "a.md"]


def test_our_data_folder_is_never_read_whatever_it_is_called(tmp_path, monkeypatch):
    monkeypatch.setenv("SKILLEVAL_HOME", str(tmp_path / "data"))
    write(tmp_path, {"SKILL.md": SKILL, "data/secret-key": "canary"})
    assert list(Bundle.from_path(tmp_path).files) == ["SKILL.md"]


def test_a_skill_file_in_a_huge_folder_brings_only_the_usual_folders(tmp_path):
    clutter = {f"photos/{number}.jpg": "" for number in range(2001)}
    write(tmp_path, {"SKILL.md": SKILL, "references/a.md": "A", **clutter})
    bundle = Bundle.from_path(tmp_path / "SKILL.md")
    assert list(bundle.files) == ["SKILL.md", "references/a.md"]
    assert "more than 2,000 files, so only SKILL.md" in said(bundle.warnings)
    assert "more than 2,000 files" in refused(Bundle.from_path, tmp_path)


def test_messages_name_files_as_the_user_gave_them(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {"skills/notes/SKILL.md": "Body"}))
    from_disk = Bundle.from_path(tmp_path.joinpath("skills").relative_to(tmp_path))
    from_zip = upload({"mine.zip": from_disk.zipped()})
    assert read_skill(from_disk).warnings[0].file == "skills/notes/SKILL.md"
    assert read_skill(from_zip).warnings[0].file == "mine.zip/skills/notes/SKILL.md"


def test_accented_names_are_the_same_from_any_system():
    assert list(upload({"a.zip": zip_files({"cafe\u0301.md": b""})}).files) == ["caf\xe9.md"]


def test_a_missing_path_is_refused_by_name(tmp_path):
    assert "gone: there is no such file" in refused(Bundle.from_path, tmp_path / "gone")
