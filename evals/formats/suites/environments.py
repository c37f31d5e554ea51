"""An environment is the image that a task runs in: one that has a name, or one to be built."""

from collections.abc import Mapping
from typing import Annotated

from pydantic import StringConstraints

from evals.formats.files.text import digest_of
from judges.tasks import Environment

ImageName = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][\w.:/@-]*$", max_length=300)]


def built_from(
    dockerfile: str, stored: dict[str, str], context: Mapping[str, bytes]
) -> Environment:
    """`stored` gives the path of each file of the context among the suite's files."""
    digest = digest_of([(dockerfile, b""), *sorted(context.items())])
    return Environment(dockerfile=dockerfile, files=stored, digest=digest)
