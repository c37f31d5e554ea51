"""Writes a tasks.yaml for people to read and edit."""

from typing import Any

import yaml

from evals.formats.syntax.document import Unquoted

# YAML reads these as line breaks, unless they are escaped in double quotes.
_ODD_BREAKS = "\x85\u2028\u2029"


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        is_odd = any(char in text for char in _ODD_BREAKS)
        style = '"' if is_odd else "|" if "\n" in text else None
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(Unquoted, lambda dumper, text: dumper.represent_text(str(text)))


def tasks_text(content: dict[str, Any]) -> str:
    return yaml.dump(content, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=100)
