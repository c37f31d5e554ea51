"""The fields of the Rules page that Django does not have."""

from collections.abc import Callable
from typing import Any

from django import forms

from evals.plans.options import plain_amount
from evals.providers.errors import FatalError


class DollarField(forms.DecimalField):
    # A browser's number field would swallow the dollar sign, or refuse it.
    widget = forms.TextInput({"inputmode": "decimal"})

    def to_python(self, value: Any) -> Any:
        return super().to_python(plain_amount(value))


class LinesField(forms.CharField):
    """Each line is one entry of `width` words. Entries of several words make a mapping.

    An entry may have `optional` more words. Entries of one word may also share a line, with
    commas between them.
    """

    widget = forms.Textarea({"rows": 3, "spellcheck": "false"})

    def __init__(
        self, read: Callable[..., Any], example: str, help_text: str, optional: int = 0
    ) -> None:
        super().__init__(required=False, help_text=help_text)
        self.read, self.example, self.width = read, example, len(example.split())
        self.optional = optional
        self.widget.attrs["placeholder"] = f"For example: {example}"

    def prepare_value(self, value: Any) -> Any:
        if isinstance(value, dict):
            rows = ([key, *(v if isinstance(v, list) else [v])] for key, v in value.items())
            value = [" ".join(map(str, row)) for row in rows]
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> Any:
        lines = enumerate(super().clean(value).splitlines(), start=1)
        entries = [
            self._entry(number, entry.split())
            for number, line in lines
            for entry in (line.split(",") if self.width == 1 else [line])
            if entry.strip()
        ]
        return entries if self.width == 1 else dict(entries)

    def _entry(self, number: int, words: list[str]) -> Any:
        try:
            if not self.width <= len(words) <= self.width + self.optional:
                raise forms.ValidationError(f"Write it like this: {self.example}")
            return self.read(*words)
        except (forms.ValidationError, FatalError) as error:
            problem = getattr(error, "messages", [error])[0]
            raise forms.ValidationError(f"Line {number}: {problem}") from error
