"""A converter gives lines of text and images, and says what they leave out."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from PIL.Image import Image

IMAGE_PIXELS = 1024


class Unshown(NamedTuple):
    """A reader would find this in the file, and a judge is not shown it."""

    what: str


class Lacked(NamedTuple):
    """A page asked for this host or file, and a reader's browser might have got it."""

    name: str


class OurLimitError(Exception):
    """The file may well be sound. The message says why we cannot show it."""


Parts = Iterator["str | Image | Unshown | Lacked"]
Lines = Iterator[str | Unshown]


def labelled(label: str, lines: Lines) -> Lines:
    return (f"[{label}] {each}" if isinstance(each, str) else each for each in lines)
