"""Reads a real MCP server's tools from its reply to `tools/list`, so that nobody retypes them."""

import json

from evals.formats.findings import quoted
from evals.formats.suites.file_lists import FileList
from evals.formats.suites.tasks.schema import FileEntry
from evals.formats.syntax.document import Document, Place, as_json
from evals.formats.syntax.parsing import parse_file
from judges.counterparts import MockTool

# People save the whole JSON-RPC reply, its result, or only the list.
_PLACES: tuple[Place, ...] = (("result", "tools"), ("tools",), ())
_FIX = 'Save the reply to `tools/list`, as in {"tools": [{"name": …, "inputSchema": …}]}'


def read_tool_list(files: FileList, place: Place, path: str) -> dict[str, MockTool]:
    files.add(place, FileEntry(path=path))
    if len(files.files) > 1:
        files.document.error(place, f"in {files.subject}, {quoted(path)} is a folder", _FIX)
    if len(files.files) != 1:
        return {}
    [stored] = files.files.values()
    return _tools_in(parse_file(path, files.suite.stored[stored], path, files.document.findings))


def schema_fault(text: str) -> str:
    """A provider would refuse such a schema, and only once the run has begun."""
    from jsonschema import Draft202012Validator, SchemaError, validators

    try:
        schema = json.loads(text)
        if not (isinstance(schema, dict) and schema.get("type") == "object"):
            return "lacks `type: object`"
        validators.validator_for(schema, Draft202012Validator).check_schema(schema)
    except SchemaError as error:
        return f"is not valid at {quoted('.'.join(map(str, error.path)))}"
    except (TypeError, ValueError):
        return "is no JSON Schema"
    return ""


def _tools_in(document: Document) -> dict[str, MockTool]:
    listed = next((each for each in _PLACES if isinstance(document.at(each), list)), None)
    if listed is None or not document.at(listed):
        document.error((), "this lists no tool", _FIX)
        return {}
    if document.at((*listed[:-1], "nextCursor")):
        fix = "Add the tools of the later pages, and remove `nextCursor`"
        document.warn((*listed[:-1], "nextCursor"), "this is only the list's first page", fix)
    tools = {}
    for index in range(len(document.at(listed))):
        place = (*listed, index)
        name, description = (document.at((*place, key)) for key in ("name", "description"))
        schema = as_json(document.at((*place, "inputSchema")) or {"type": "object"})
        if not (name and isinstance(name, str) and isinstance(description or "", str)):
            document.error(place, "a tool has no name, or a description that is not text", _FIX)
        elif fault := schema_fault(schema):
            document.error(place, f"the `inputSchema` of {quoted(name)} {fault}", _FIX)
        else:
            tools[str(name)] = MockTool(description=description or "", input_schema=schema)
    return tools
