"""waza's `code` grader holds Python expressions. Those on the output's text are read, never run."""

import ast
import warnings

from evals.formats.findings import quoted
from evals.formats.suites.checks import Checks, literal

_MAX_CHARS = 2_000


def add_python_assertion(checks: Checks, expression: str) -> None:
    tree = _parsed(expression)
    is_several = isinstance(tree, ast.BoolOp) and isinstance(tree.op, ast.And)
    parts = tree.values if isinstance(tree, ast.BoolOp) and is_several else [tree]
    # Every part is tried, since each is required whatever the others say.
    added = [_add(checks, part) for part in parts]
    if not all(added):
        checks.cannot_honour(f"the assertion {quoted(expression)}")


def _parsed(expression: str) -> ast.expr | None:
    if len(expression) > _MAX_CHARS:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(expression.strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _add(checks: Checks, tree: ast.expr | None) -> bool:
    match tree:
        case ast.Compare(
            ast.Call(ast.Name("len"), [ast.Name("output")]), [op], [ast.Constant(int(n))]
        ):
            return _add_length(checks, op, n)
        case ast.Compare(_, [ast.NotIn()]) if pattern := _pattern(tree):
            checks.pattern(pattern, wanted=False)
        case ast.Compare(_, [ast.In()]) if pattern := _pattern(tree):
            checks.pattern(pattern, wanted=True)
        case ast.BoolOp(ast.Or(), options) if all(map(_is_wanted_text, options)):
            checks.pattern("|".join(str(_pattern(each)) for each in options), wanted=True)
        case _:
            return False
    return True


def _add_length(checks: Checks, op: ast.cmpop, limit: int) -> bool:
    if isinstance(op, ast.Gt | ast.GtE):
        checks.at_least(limit + isinstance(op, ast.Gt))
    elif isinstance(op, ast.Lt | ast.LtE):
        checks.at_most(limit - isinstance(op, ast.Lt))
    return isinstance(op, ast.Gt | ast.GtE | ast.Lt | ast.LtE)


def _is_wanted_text(tree: ast.expr) -> bool:
    is_in = isinstance(tree, ast.Compare) and isinstance(tree.ops[0], ast.In)
    return is_in and _pattern(tree) is not None


def _pattern(tree: ast.expr) -> str | None:
    """Give the pattern for `'text' in output`, or for the same in `output.lower()`."""
    match tree:
        case ast.Compare(ast.Constant(str(text)), _, [ast.Name("output")]) if text:
            return literal(text)
        case ast.Compare(
            ast.Constant(str(text)), _, [ast.Call(ast.Attribute(ast.Name("output"), "lower"))]
        ) if text and text == text.lower():
            return f"(?i:{literal(text)})"
    return None
