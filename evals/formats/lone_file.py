"""This module parses a single YAML or JSON file as a document."""

import posixpath

from evals.formats.bundle import Bundle
from evals.formats.document import Document
from evals.formats.findings import Findings, input_error
from evals.formats.json_document import parse_json
from evals.formats.text import read_text
from evals.formats.yaml_document import parse_yaml


def is_json(path: str, text: str) -> bool:
    extension = posixpath.splitext(path)[1].lower()
    is_yaml = extension in (".yaml", ".yml")
    return extension == ".json" or (not is_yaml and text.lstrip().startswith(("{", "[")))


def parse_lone_file(bundle: Bundle, findings: Findings) -> Document:
    if len(bundle.files) != 1:
        raise input_error(bundle.label(), "this is not one file", "Give a YAML or JSON file")
    ((path, data),) = bundle.files.items()
    text = read_text(data, bundle.label(path))
    parse = parse_json if is_json(path, text) else parse_yaml
    return parse(text, bundle.label(path), findings)
