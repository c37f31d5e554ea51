"""What a command printed of a skill's files is taken out of its output here."""

import posixpath
import re
from collections.abc import Mapping, Sequence

from evals.formats.text import as_text
from evals.runners.agent.shell_syntax import Pipeline
from evals.sandbox.folders import SKILLS_PATH

# Other work may well print a shorter line that a skill also has, such as "OK".
TELLING_CHARACTERS = 20
# `grep` and `cat -n` put a file's name or a line's number first.
_PREFIX = re.compile(r"^(\S*/\S+?[:-])?(\s*\d+[:\t-])?")
_LISTING_OR_GAP = re.compile(r"^(total \d+|[d-][rwx-]{9}.*|\[… .* left out …\])$")


def without_skill_text(
    output: str, readings: Sequence[Pipeline], skill_files: Mapping[str, bytes]
) -> str:
    texts = {path: text for path, data in skill_files.items() if (text := as_text(data))}
    is_all_found = True
    for reading in readings:
        printed = _printed_whole(reading, texts)
        is_all_found &= bool(printed) and all(text in output for text in printed)
        for text in printed:
            output = output.replace(text, "", 1)
    everything = "\n".join(texts.values())
    own_lines = {line.strip() for line in everything.splitlines()}
    own_lines |= {part for path in skill_files for part in path.split("/")}

    def is_from_the_skill(line: str) -> bool:
        bare = _PREFIX.sub("", line).strip()
        if len(bare) >= TELLING_CHARACTERS and bare in everything:
            return True
        is_left_over = bare in own_lines or SKILLS_PATH in line or _LISTING_OR_GAP.match(line)
        return not is_all_found and bool(is_left_over)

    return "\n".join(line for line in output.splitlines() if not is_from_the_skill(line))


def _printed_whole(reading: Pipeline, texts: Mapping[str, str]) -> list[str]:
    """A plain `cat` can be undone exactly. After any other reading, lines have to be guessed."""
    match reading.stages:
        case [["cat", *words]]:
            paths = (posixpath.normpath(word).removeprefix(f"{SKILLS_PATH}/") for word in words)
            return [texts[path] for path in paths if path in texts]
    return []
