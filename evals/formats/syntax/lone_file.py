"""Parses a single YAML or JSON file as a document."""

from evals.formats.files.bundle import Bundle
from evals.formats.findings import Findings, input_error
from evals.formats.syntax.document import Document
from evals.formats.syntax.parsing import parse_file


def parse_lone_file(bundle: Bundle, findings: Findings) -> Document:
    if len(bundle.files) != 1:
        raise input_error(bundle.label(), "this is not one file", "Give a YAML or JSON file")
    ((path, data),) = bundle.files.items()
    return parse_file(path, data, bundle.label(path), findings)
