"""An instruction file and a whole plugin are measured as a skill is. A file among theirs says so.

So their files alone read back the same, whether they were stored, zipped or unpacked.
"""

from collections.abc import Mapping
from enum import StrEnum
from typing import Annotated, Self

from pydantic import BaseModel, Field, ValidationError

from evals.formats.limits import MAX_PATH_CHARS
from judges.values import Text

KIND_FILE = ".skilleval-kind.json"


class Kind(StrEnum):
    SKILL = "skill"
    INSTRUCTIONS = "instruction file"
    # A folder of skills that is measured as one thing is such a plugin too.
    PLUGIN = "plugin"


class Identity(BaseModel, frozen=True, defer_build=True):
    kind: Kind = Kind.SKILL
    name: Annotated[Text, Field(max_length=MAX_PATH_CHARS)] = ""
    # People see and edit this file first.
    main: Text = "SKILL.md"

    @classmethod
    def in_files(cls, files: Mapping[str, bytes]) -> Self | None:
        try:
            found = cls.model_validate_json(files.get(KIND_FILE, b""))
        except ValidationError:
            return None
        return (
            found if found.kind is not Kind.SKILL and found.name and found.main in files else None
        )

    def as_file(self) -> dict[str, bytes]:
        return {KIND_FILE: self.model_dump_json().encode()}
