"""A plugin's skill is given the files that it names outside its own folder."""

import re

import pytest

from evals.formats.files.bundle import Bundle
from evals.formats.skills.skill import read_skill
from tests.support import planted
from tests.support.clients import MODELS, loading, running
from tests.support.library import Repository
from tests.support.steering import asked, plugin, read, spots, suite, written
from tests.support.talking import calling

GREET = "kit/skills/greet"


def sharing(body, **files):
    own = {"skills/greet/SKILL.md": written("greet", body), "skills/greet/tasks.yaml": suite()}
    return plugin(**own, **files)


@pytest.mark.parametrize(
    "mention", ["${CLAUDE_PLUGIN_ROOT}/shared/voice.md", "../../shared/voice.md"]
)
def test_the_model_can_read_it_where_the_skill_says(mention, runner, measure, provider, tmp_path):
    def answer(seen):
        if runner in MODELS and (turn := loading(seen, "greet")):
            return turn
        named = re.search(r"Before all else, read (\S+\.md)", seen.text)
        if not named or seen.turn > (runner in MODELS):
            return "An answer of QUALITY 0."
        if runner in MODELS:
            return running(seen, f"cat {named[1]}")
        return calling(seen, "read_file", path=named[1])

    provider.respond = planted.acting(answer)
    files = sharing(f"Before all else, read {mention} with care.", **{"shared/voice.md": "BE-WARM"})
    summary = measure(runner, read(tmp_path, files, GREET))
    assert any("BE-WARM" in each.text for each in asked(provider))
    assert not spots(summary)


def test_only_the_plugins_own_tracked_files_are_taken(tmp_path):
    named = [
        "../../../secret.md",
        "../../.env",
        "../../evals/key.md",
        "../../link.md",
        "../../a.md",
    ]
    repository = Repository(tmp_path)
    repository.write(sharing(" ".join(named), **{"evals/key.md": "42", "a.md": "Shared."}))
    (tmp_path / "kit/link.md").symlink_to("../secret.md")
    repository.commit({})
    repository.write({"kit/.env": "SECRET", "secret.md": "SECRET"})
    assert list(read_skill(Bundle.from_path(tmp_path / GREET)).supporting_files) == ["_shared/a.md"]
