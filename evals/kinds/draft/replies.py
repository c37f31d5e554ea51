"""The shapes in which a model is asked to write tasks."""

from typing import Literal

from pydantic import Field

from judges.values import Text, Value

# With "auto", the model tells from the skill whether its tasks need files.
TaskKind = Literal["auto", "chat", "coding"]


# The names of these classes are part of the schema that is sent, and so of a stored call's key.
class _ChatTask(Value):
    id: Text = Field(pattern=r"^\w[\w-]{0,79}$")
    prompt: Text
    context: Text


class _File(Value):
    path: Text
    content: Text


class _CodingTask(Value):
    id: Text = Field(pattern=r"^\w[\w-]{0,79}$")
    prompt: Text
    files: tuple[_File, ...]
    correctness: Text


class _FilePattern(Value):
    path: Text
    pattern: Text


class _AnyTask(Value):
    id: Text
    prompt: Text
    context: Text = ""
    files: tuple[_File, ...] = ()
    expectations: tuple[Text, ...] = ()
    file_exists: tuple[Text, ...] = ()
    file_contains: tuple[_FilePattern, ...] = ()


class _ChatSuite(Value):
    tasks: tuple[_ChatTask, ...]


class _CodingSuite(Value):
    tasks: tuple[_CodingTask, ...]


class _AnySuite(Value):
    tasks: tuple[_AnyTask, ...]


# A run keeps the version that it began with, so add a version instead of editing one.
REPLY_SHAPES: dict[int, dict[TaskKind, type[Value]]] = {
    1: {"auto": _AnySuite, "chat": _ChatSuite, "coding": _CodingSuite}
}
