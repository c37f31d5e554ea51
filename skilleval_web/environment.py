"""The SKILLEVAL_ variables. The prefix keeps out the settings of the project that we run in."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

PREFIX = "SKILLEVAL_"


Names = Annotated[list[str], BeforeValidator(lambda text: text.replace(",", " ").split())]


class SettingError(Exception):
    """A variable is missing or wrong. The message never holds its value."""


class Environment(BaseModel):
    home: Path = Path(".skilleval")
    secret_key: str = ""
    lease_seconds: float = Field(default=30, gt=0, allow_inf_nan=False)
    main_branches: Names = ["main", "master"]

    @classmethod
    def read(cls) -> "Environment":
        given = {name: os.environ.get(PREFIX + name.upper()) for name in cls.model_fields}
        try:
            return cls.model_validate({name: value for name, value in given.items() if value})
        except ValidationError as error:
            first = error.errors()[0]
            raise SettingError(f"{PREFIX}{str(first['loc'][0]).upper()}: {first['msg']}.") from None
