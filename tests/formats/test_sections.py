import pytest

from evals.formats.files.bundle import Bundle
from evals.formats.skills.sections import sections_of, without_sections
from evals.formats.skills.skill import read_skill

TEXT = """---
name: notes
# A comment is no heading.
description: Takes notes.
---
# Notes
Always read this.

## Steps
### First
```sh
## Not a heading
```
> ## Nor this

Examples
--------
One.
"""


@pytest.mark.parametrize("saved", [TEXT.encode(), TEXT.replace("\n", "\r\n").encode("utf-8-sig")])
def test_a_section_runs_to_the_next_heading_of_its_level(saved):
    skill = read_skill(Bundle({"SKILL.md": saved}))
    steps, examples = sections_of(skill)
    assert (steps.title, examples.title) == ("Steps", "Examples")
    assert without_sections(skill, [steps]) == (
        TEXT[: TEXT.index("## Steps")] + TEXT[TEXT.index("Examples") :]
    )


def test_a_skill_with_one_heading_has_no_sections():
    assert sections_of(read_skill(Bundle({"SKILL.md": b"# Notes\nText."}))) == []
