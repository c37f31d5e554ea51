"""This module reduces pydantic's JSON Schema to the subset that every provider can enforce."""

from collections.abc import Mapping
from typing import Any

Schema = dict[str, Any]

# Some provider rejects each of these. The caller validates the reply, so nothing slips through.
_LEFT_OUT = {"$defs", "$ref", "const", "default", "pattern"}


def portable(schema: Mapping[str, Any]) -> Schema:
    """Inline the definitions, close every object and require all of its fields."""
    return _rewritten(schema, schema.get("$defs", {}))


def _rewritten(node: Mapping[str, Any], definitions: Mapping[str, Schema]) -> Schema:
    if "$ref" in node:
        node = {**definitions[node["$ref"].rpartition("/")[2]], **node}
    result = {keyword: value for keyword, value in node.items() if keyword not in _LEFT_OUT}
    if "const" in node:
        result["enum"] = [node["const"]]
    if "items" in node:
        result["items"] = _rewritten(node["items"], definitions)
    if "anyOf" in node:
        result["anyOf"] = [_rewritten(option, definitions) for option in node["anyOf"]]
    if "properties" in node:
        # Models write fields in order, and reasons must precede a verdict. Storing a schema as
        # JSON may sort its keys, but the `required` list keeps their order.
        names = list(dict.fromkeys([*node.get("required", ()), *node["properties"]]))
        result["properties"] = {
            name: _rewritten(node["properties"][name], definitions) for name in names
        }
        result |= {"required": names, "additionalProperties": False}
    return result
