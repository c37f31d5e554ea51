"""A shell command is parsed, to say which programs it runs on which files.

Nothing is allowed or refused on the strength of this.
"""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from evals.evidence.programs import Invocation
from evals.workspace.folders import WORKSPACE_PATH

_BASH = Language(tree_sitter_bash.language())
_JOINTS = ("&&", "||", ";", "&")
_OPERATORS = {*_JOINTS, "|", "<", "<<", ">", ">>", "2>", "2>&1", "2>/dev/null"}
_GROUPS = ("subshell", "compound_statement")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)\})")
# A variable that doubles itself a few dozen times would otherwise fill the memory.
_LONGEST_VALUE = 1000


@dataclass
class Statement:
    """This is one step of a command: a pipeline, a loop, a condition or a group."""

    text: str
    # This is where its text begins, among the characters of the command that holds it.
    start: int = 0
    # This is the operator that joins it to the next one.
    joint: str = "\n"
    # These are all the programs that it runs, however deep inside.
    invocations: list[Invocation] = field(default_factory=list)
    # This is its text with the variables that the command itself has set filled in.
    expanded: str = ""
    redirects_to_a_file: bool = False
    # A group, or a shell that is given a command, has statements of its own.
    parts: list["Statement"] = field(default_factory=list)

    @property
    def only_reads(self) -> bool:
        return not self.redirects_to_a_file and all(each.only_reads for each in self.invocations)


def statements_in(command: str) -> list[Statement]:
    try:
        return _Walk(command, WORKSPACE_PATH, {}).statements()
    except RecursionError:
        return [Statement(command, redirects_to_a_file=True)]


def needs_a_shell(command: str) -> bool:
    """Say whether it has a pipe, a redirection or a second statement among its words."""
    with suppress(ValueError):
        return not _OPERATORS.isdisjoint(shlex.split(command))
    return False


def invocations_in(command: str) -> list[Invocation]:
    return [each for statement in statements_in(command) for each in statement.invocations]


def joined(statements: Sequence[Statement]) -> str:
    joints = {";": "; ", "\n": "\n"}
    *first, last = statements
    text = "".join(each.text + joints.get(each.joint, f" {each.joint} ") for each in first)
    return text + last.text + (" &" if last.joint == "&" else "")


class _Walk:
    """This goes through a command in its order, and follows `cd` and plain assignments."""

    def __init__(self, command: str, folder: str, variables: dict[str, str]) -> None:
        self.source = command.encode()
        self.folder = folder
        self.variables = variables

    def statements(self) -> list[Statement]:
        root = Parser(_BASH).parse(self.source).root_node
        if not root.has_error:
            return self._sequence(root)
        # What is not understood is kept whole, and never taken for a mere reading.
        whole = Statement(self.source.decode(), redirects_to_a_file=True)
        self._visit(root, whole)
        return [whole]

    def _sequence(self, parent: Node) -> list[Statement]:
        found: list[Statement] = []
        for piece in _pieces(parent.children):
            if isinstance(piece, str):
                found[-1].joint = piece
                continue
            start = len(self.source[: piece[0].start_byte].decode())
            text = self.source[piece[0].start_byte : piece[-1].end_byte].decode()
            found.append(statement := Statement(text, start, expanded=self._expanded(text)))
            for node in piece:
                parts = self._visit(node, statement)
            statement.parts = parts if len(piece) == 1 else []
        return found

    def _visit(self, node: Node, statement: Statement) -> list[Statement]:
        """Add what the node runs to the statement, and give the node's own statements, if any."""
        outside = self.folder
        parts: list[Statement] = []
        if node.type in ("variable_assignment", "for_statement") and node.named_children:
            name, value = node.named_children[0], node.child_by_field_name("value")
            self.variables[self._text(name)] = self._word(value)[:_LONGEST_VALUE]
        if node.type in _GROUPS and not node.has_error:
            parts = self._sequence(node)
        else:
            for child in node.children:
                self._visit(child, statement)
        match node.type:
            case "command":
                parts = self._note_command(node, statement)
            case "file_redirect":
                self._note_redirect(node, statement)
            case "heredoc_body" if any(each.is_a_shell for each in statement.invocations[-1:]):
                parts = _Walk(self._text(node), self.folder, dict(self.variables)).statements()
            case "subshell" | "command_substitution":
                self.folder = outside
        for part in parts:
            statement.invocations += part.invocations
            statement.redirects_to_a_file |= part.redirects_to_a_file
        return parts

    def _note_command(self, node: Node, statement: Statement) -> list[Statement]:
        nodes = (*node.children_by_field_name("name"), *node.children_by_field_name("argument"))
        invocation = Invocation.of([self._word(each) for each in nodes], self.folder)
        if (inner := invocation.inner_command) is not None:
            return _Walk(inner, self.folder, dict(self.variables)).statements()
        if invocation.program == "cd":
            target = invocation.words[-1]
            self.folder = WORKSPACE_PATH if target == "-" else invocation.resolve(target)
            invocation = invocation._replace(folder=self.folder)
        statement.invocations.append(invocation)
        return []

    def _note_redirect(self, node: Node, statement: Statement) -> None:
        operator = next((each.type for each in node.children if not each.is_named), "")
        target = self._word(node.child_by_field_name("destination"))
        if operator == "<" and statement.invocations:
            last = statement.invocations[-1]
            statement.invocations[-1] = last._replace(words=(*last.words, target))
        elif not (operator.endswith(("&", "&-")) or target == "/dev/null"):
            statement.redirects_to_a_file = True

    def _word(self, node: Node | None) -> str:
        text = self._expanded(self._text(node)) if node else ""
        try:
            return " ".join(shlex.split(text))
        except ValueError:
            return text

    def _expanded(self, text: str) -> str:
        known = self.variables | {"PWD": posixpath.normpath(self.folder)}
        return _VARIABLE.sub(lambda found: known.get(found[1] or found[2], found[0]), text)

    def _text(self, node: Node) -> str:
        return self.source[node.start_byte : node.end_byte].decode(errors="replace")


def _pieces(nodes: Sequence[Node]) -> Iterator[list[Node] | str]:
    """Give the nodes of each statement, and the operators between them."""
    for node in nodes:
        if node.type == "list":
            yield from _pieces(node.children)
        elif node.type == "redirected_statement" and node.children[0].type == "list":
            # The grammar hangs a redirection on a whole list, where bash means its last statement.
            *first, last = _pieces(node.children[:1])
            assert isinstance(last, list)
            yield from first
            yield [*last, *node.children[1:]]
        elif node.type in _JOINTS:
            yield node.type
        elif node.is_named and node.type != "comment":
            yield [node]
