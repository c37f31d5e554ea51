import pytest

from tests.formats.samples import SKILL, said, skill_of

OTHERS = {
    "references/style.md": "Style\r\n",
    "references/my guide.md": "Guide",
    "examples/faq.md": "FAQ",
    "FORMS.md": "Forms",
    "assets/logo.png": b"\x89PNG\0",
    "evals/key.md": "Key",
}


def with_body(body: str):
    return skill_of({"SKILL.md": f"{SKILL}{body}\n", **OTHERS})


@pytest.mark.parametrize(
    ("body", "path"),
    [
        ("See [style](references/style.md#top).", "references/style.md"),
        ("See `./references/style.md`.", "references/style.md"),
        ("Read references/style.md.", "references/style.md"),
        ("Read **references\\style.md**, then go.", "references/style.md"),
        ("Read @references/style.md", "references/style.md"),
        ("cat ${CLAUDE_SKILL_DIR}/references/style.md", "references/style.md"),
        ("cat $SKILL_DIR/references/style.md", "references/style.md"),
        ("cat ~/.claude/skills/notes/references/style.md", "references/style.md"),
        ("请参见references/style.md获取详情", "references/style.md"),
        ("See [it](references/my%20guide.md).", "references/my guide.md"),
        ("See [it](<references/my guide.md>).", "references/my guide.md"),
        ("Use `faq.md` from the `examples/` folder.", "examples/faq.md"),
        ("Follow FORMS.md", "FORMS.md"),
    ],
)
def test_a_file_is_named_however_its_path_is_written(body, path):
    skill = with_body(body)
    assert list(skill.named_files()) == [path]
    assert skill.warnings == ()


@pytest.mark.parametrize(
    "body",
    [
        "Use faq.md for these examples.",
        "See ../other/references/style.md or https://example.com/references/style.md",
        "See references/style.md.old and assets/logo.png",
        "See evals/key.md and SKILL.md",
    ],
)
def test_lookalikes_binaries_and_answers_are_not_named_files(body):
    assert with_body(body).named_files() == {}


def test_named_files_come_once_each_in_order_of_mention():
    named = with_body("references/style.md, FORMS.md, `references/style.md`").named_files()
    assert list(named.items()) == [("references/style.md", "Style\n"), ("FORMS.md", "Forms")]


@pytest.mark.parametrize("link", ["[a](references/gone.md)", "`references/gone.md`"])
def test_a_link_to_a_missing_file_warns_with_its_line(link):
    warnings = said(with_body(f"First line\nthen {link}").warnings)
    assert warnings.startswith("SKILL.md:10: `references/gone.md` is not among the skill's files")


def test_addresses_anchors_placeholders_and_code_are_not_broken_links():
    body = (
        "[a](https://example.com/a.md) [b](#top) [c](mailto:a@example.com) [d](URL) "
        "[e](examples/) [f]({{base}}/a.md) `[g](gone.md)`\n\n```\n[h](gone.md)\n```"
    )
    assert with_body(body).warnings == ()


@pytest.mark.parametrize(
    ("body", "finding"),
    [
        ("Follow forms.md.", "Write it as `FORMS.md`"),
        ("Read `examples/a.md`.", "`examples/a.md` is not among the skill's files"),
    ],
)
def test_a_file_that_the_model_would_not_find_by_its_name_is_a_finding(body, finding):
    assert finding in said(with_body(body).warnings)
