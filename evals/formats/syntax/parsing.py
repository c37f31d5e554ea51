"""Parses a file as a document, in whichever of the two syntaxes it is written."""

import posixpath

from evals.formats.files.text import read_text
from evals.formats.findings import Findings
from evals.formats.syntax.document import Document
from evals.formats.syntax.json_document import parse_json
from evals.formats.syntax.yaml_document import parse_yaml


def is_json(path: str, text: str) -> bool:
    extension = posixpath.splitext(path)[1].lower()
    is_yaml = extension in (".yaml", ".yml")
    return extension == ".json" or (not is_yaml and text.lstrip().startswith(("{", "[")))


def parse_file(path: str, data: bytes, label: str, findings: Findings) -> Document:
    text = read_text(data, label)
    return (parse_json if is_json(path, text) else parse_yaml)(text, label, findings)
