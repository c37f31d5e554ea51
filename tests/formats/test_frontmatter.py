import pytest

from tests.formats.samples import SKILL, refused, said, skill_of


def with_lines(lines: str, name: str = "notes"):
    return skill_of({"SKILL.md": f"---\nname: {name}\n{lines}\n---\nBody\n"})


@pytest.mark.parametrize(
    "text",
    [
        "Tidies logs. Use when: logs are noisy",
        "@mentions people",
        "`ls` and friends",
        "*Always* tidy",
        "[beta] Tidies logs",
        '"Tidy" means short',
        "!important notes",
        "Use for:",
    ],
)
def test_a_description_that_yaml_rejects_loads_whole_and_warns_with_its_line(text):
    skill = with_lines(f"description: {text}\nmetadata:\n  author: Ada")
    assert skill.description == text
    assert skill.frontmatter["metadata"] == {"author": "Ada"}
    assert said(skill.warnings).startswith("SKILL.md:3: `description` is not valid YAML, so strict")


def test_a_rejected_value_keeps_its_continuation_lines_and_later_line_numbers():
    skill = with_lines("description: Use when: logs\n  are noisy\nlicence: MIT")
    assert skill.description == "Use when: logs are noisy"
    assert [warning.line for warning in skill.warnings] == [3, 5]


def test_a_hash_cuts_the_description_as_it_does_in_a_host_and_warns():
    skill = with_lines("description: Posts 語 notes to the #releases channel")
    assert skill.description == "Posts 語 notes to the"
    assert "SKILL.md:3: the text is cut before `#releases channel`" in said(skill.warnings)


@pytest.mark.parametrize("value", ["'to the #releases channel'", "Writes C# code", ">\n  a #b"])
def test_a_hash_that_cuts_nothing_does_not_warn(value):
    assert with_lines(f"description: {value}").warnings == ()


def test_scalars_stay_as_they_were_written():
    written = {"updated": "2026-02-03", "version": "1.10", "beta": "no", "x": "null", "y": "007"}
    lines = "".join(f"\n  {key}: {value}" for key, value in written.items())
    assert with_lines(f"description: d\nmetadata:{lines}").frontmatter["metadata"] == written


def test_the_length_of_a_description_counts_characters():
    assert with_lines(f"description: {'語' * 400}").warnings == ()
    long = with_lines(f"description: {'a' * 1025}")
    assert len(long.description) == 1025
    assert "1,025 characters, and the specification allows 1,024" in said(long.warnings)


@pytest.mark.parametrize(
    ("name", "lines", "warning"),
    [
        ("Tidy Notes", "description: d", "not lower-case words"),
        ("notes", "descripton: d", "Did you mean `description`?"),
        ("notes", "Description: d", "Did you mean `description`?"),
        ("notes", "description: [a, b]", "`description` is not text"),
        ("notes", "description: d\ndescription: e", "`description` is repeated"),
        ("notes", "description: d\nmetadata:\n  tags: [a]", "text values under `metadata`"),
        ("notes", "description: d\nversion: 1", "unknown key `version`"),
        ("notes", "description: d\nmetadata:\n\tauthor: @ada", "`metadata` is not valid YAML"),
    ],
)
def test_straying_from_the_specification_warns_and_loads(name, lines, warning):
    skill = with_lines(lines, name)
    assert (skill.name, skill.body) == (name, "Body")
    assert warning in said(skill.warnings)


@pytest.mark.parametrize("line", ["when_to_use: Given notes.", "arguments: [file]", "model: opus"])
def test_a_key_that_hosts_read_is_not_called_ignored(line):
    assert not with_lines(f"description: d\n{line}").warnings


def test_a_name_that_differs_from_the_folder_warns():
    assert "differs from the folder's, `memo`" in said(skill_of({"memo/SKILL.md": SKILL}).warnings)


@pytest.mark.parametrize(
    "text", ["# Notes", "---\nname: x\nnever closed", "---\nProse.\n---\nMore"]
)
def test_without_frontmatter_the_whole_file_is_the_body_and_the_folder_names_it(text):
    skill = skill_of({"memo/SKILL.md": text})
    assert (skill.name, skill.body, skill.frontmatter) == ("memo", text, {})
    assert "no frontmatter" in said(skill.warnings)


def test_a_name_is_never_empty_or_too_long_to_store():
    assert with_lines("description: d", name="").name == "skill"
    assert with_lines("description: d", name="a" * 300).name == "a" * 200


def test_rules_and_template_marks_in_the_body_are_left_alone():
    body = "One\n\n---\nname: other\n---\n{{ two }} {% three %}"
    assert skill_of({"SKILL.md": f"---\nname: notes\n---\n{body}\n"}).body == body


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_another_encoding_is_refused_by_name(encoding):
    assert "not UTF-8" in refused(skill_of, {"SKILL.md": f"{SKILL}Café".encode(encoding)})
