"""What a command is taken to run, and which part of it a judge is shown."""

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from evals.evidence.readings import parts_of, work_output
from evals.evidence.shell import invocations_in

SCRIPT = "/skills/s/r.py"


def runs_the_script(command):
    commands = invocations_in(command)
    return SCRIPT in {each.resolve(word) for each in commands for word in each.executed}


@pytest.mark.parametrize(
    "command",
    [
        f"conda run -n tools python3.12 -X dev {SCRIPT}",
        f"uv run --project ./app /usr/bin/python3 {SCRIPT}",
        f"python3 < {SCRIPT}",
        f"bash -e {SCRIPT}",
        f"/usr/bin/timeout -k 1 5s {SCRIPT}",
        f"bash <<END\npython3 {SCRIPT}\nEND",
        f'total="$(python3 {SCRIPT})"',
        f"find . -name '*.csv' -exec python3 {SCRIPT} {{}} +",
        "cd /skills; (cd /tmp); python3 s/r.py",
        f"jq -r -f {SCRIPT} a.json",
    ],
)
def test_these_run_a_script(command):
    assert runs_the_script(command)


@pytest.mark.parametrize(
    "command",
    [
        f"cat {SCRIPT}",
        f"cp {SCRIPT} .",
        f"echo python3 {SCRIPT}",
        f"grep python3 {SCRIPT}",
        f"python3 -m py_compile {SCRIPT}",
        f"python3 lint.py {SCRIPT}",
        f"bash -n {SCRIPT}",
        f"cat > notes.md <<END\npython3 {SCRIPT}\nEND",
        f"ls # python3 {SCRIPT}",
    ],
)
def test_these_only_name_a_script(command):
    assert not runs_the_script(command)


@pytest.mark.parametrize(
    "command",
    [
        f"cat {SCRIPT} > copy.py",
        f"true && cat {SCRIPT} >> copy.py",
        f"sed -n 'w copy.py' {SCRIPT}",
        f"uniq {SCRIPT} copy.py",
        f"awk '{{ system($0) }}' {SCRIPT}",
        f"grep -f {SCRIPT} data.csv",
        f"find {SCRIPT} . -delete",
        f"cat {SCRIPT} $(rm -r src)",
        f"cat {SCRIPT} 'unclosed",
    ],
)
def test_what_does_more_than_read_the_skill_is_never_hidden(command):
    assert parts_of(command).work_text == command


PIECES = [
    *("cat", "cd", "bash -c", "for x in", "do", "done", "if", "then", "fi", "x=", "$x", "é", "\\"),
    *(*"(){}'\"`;&|<>#\n ", "&&", "||", "$(", "<<END", "END", SCRIPT),
]


@seed(1)
@settings(max_examples=400, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map(" ".join))
def test_any_text_is_taken_apart_without_an_error(command):
    assert work_output(parts_of(command), "printed by the work", {"s/r.py": b"pass"})


def test_a_very_long_chain_is_shown_whole():
    command = " && ".join(["make"] * 5000)
    assert parts_of(command).work_text == command
