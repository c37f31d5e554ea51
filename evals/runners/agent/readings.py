"""A command may read the skill and do other work at once. The two are parted here."""

import re
import shlex
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from evals.runners.agent import shell_syntax
from evals.runners.agent.shell_syntax import Pipeline
from evals.sandbox.folders import SKILLS_PATH, WORKSPACE_PATH

SKILL_PATH = re.compile(rf"""(?<![\w.-])(?:\.\.)?{SKILLS_PATH}(?![\w.-])[^\s'"`:;,|&()<>]*""")
# A model prints one of these to set what it reads apart from the rest.
_HEADING = re.compile(r"""echo( ["']?[-=#*]{2}[^$`|<>]*)?""")
# After `||`, one of these stands in for a reading that failed.
_FALLBACK = re.compile(r"true|:|echo [^$`|<>]*")


class Parts(NamedTuple):
    work: list[Pipeline]
    # Each is a command that can be run by itself.
    readings: list[str]


def parts_of(command: str) -> Parts:
    parts = Parts([], [])
    has_left_the_workspace = False
    pipelines = list(shell_syntax.with_folders(command))
    are_readings = [_is_a_reading(*each) for each in pipelines]
    for number, (pipeline, folder) in enumerate(pipelines):
        is_a_cd = [shell_syntax.program_of(words) for words in pipeline.stages] == ["cd"]
        is_in_a_skill = bool(SKILL_PATH.match(folder))
        if is_a_cd and (is_in_a_skill or (folder == WORKSPACE_PATH and not has_left_the_workspace)):
            continue
        is_beside_a_reading = any(are_readings[max(0, number - 1) : number + 2])
        is_a_heading = is_beside_a_reading and _HEADING.fullmatch(pipeline.text)
        may_stand_in = (
            number and are_readings[number - 1] and pipelines[number - 1][0].joint == "||"
        )
        is_a_fallback = may_stand_in and _FALLBACK.fullmatch(pipeline.text)
        if are_readings[number] and is_in_a_skill:
            parts.readings.append(f"cd {shlex.quote(folder)} && {pipeline.ungrouped().text}")
        elif are_readings[number] or is_a_heading or is_a_fallback:
            _add_reading(pipeline.ungrouped(), parts)
        else:
            parts.work.append(pipeline)
            has_left_the_workspace |= is_a_cd
    # A bracket whose partner went with a reading would show that something was taken out.
    if parts.readings and sum(each.opens("()") + each.opens("{}") for each in parts.work):
        ungrouped = map(Pipeline.ungrouped, parts.work)
        return parts._replace(work=[each for each in ungrouped if each.text])
    return parts


def work_output(command: str, output: str, output_of: Callable[[str], str]) -> str | None:
    """Give the output without what the readings printed, or None if there is nothing to part.

    A skill's files never change, so a reading that is run again prints the same.
    """
    parts = parts_of(command)
    if not (parts.work and parts.readings):
        return None
    for printed in map(output_of, parts.readings):
        if printed in output:
            output = output.replace(printed, "", 1)
        else:
            output = "\n".join(_without_lines(output, Counter(printed.splitlines())))
    return output


def _is_a_reading(pipeline: Pipeline, folder: str) -> bool:
    return pipeline.only_reads and bool(
        SKILL_PATH.match(folder) or SKILL_PATH.search(pipeline.text)
    )


def _add_reading(pipeline: Pipeline, parts: Parts) -> None:
    """One `cat` may show a file of the workspace beside the skill's."""
    match pipeline.stages:
        case [["cat", *words]] if not any(word.startswith("-") or ">" in word for word in words):
            own = [word for word in words if not SKILL_PATH.search(word)]
            parts.readings.extend(f"cat {word}" for word in words if word not in own)
            parts.work.extend([pipeline._replace(text=" ".join(["cat", *own]))] if own else [])
        case _:
            parts.readings.append(pipeline.text)


def _without_lines(output: str, unwanted: Counter[str]) -> Iterator[str]:
    for line in output.splitlines():
        unwanted[line] -= 1
        if unwanted[line] < 0:
            yield line
