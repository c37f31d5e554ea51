"""A script plays the engine here, so no container is started."""

import pytest

from evals.workspace.container.engine import ENGINE_VARIABLE, the_engine


@pytest.fixture
def playing(tmp_path, monkeypatch):
    def play(script):
        (program := tmp_path / "engine").write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
        monkeypatch.setenv(ENGINE_VARIABLE, str(program))
        return the_engine()

    return play


def test_a_failed_sweep_leaves_the_engine_in_use(playing):
    assert playing('echo fine; test "$1" != ps').call("version") == b"fine\n"


def test_a_call_that_met_a_vanishing_image_is_made_again(playing):
    engine = playing("""test "$1" = image || exit 0
mkdir "$0.tried" 2>/dev/null && { echo 'locating image with ID "a"' >&2; exit 125; }
echo found""")
    assert engine.call("image", "inspect") == b"found\n"
