"""A form that will not save over what someone else has saved since it was opened."""

from typing import Any

from django import forms
from django.db.models import Model
from django.http import QueryDict

_REFUSAL = (
    "Nothing was saved, because someone else has saved this page since you opened it. The form "
    "now holds their changes, and what you typed. Check it, and save again."
)


class StaleSaveForm(forms.ModelForm):  # type: ignore[type-arg]
    """The form carries the values that it was opened with. If sent without them, it just saves.

    `secrets` gives a fingerprint for each field whose stored value must stay off the page.
    """

    seen = forms.JSONField(required=False, widget=forms.HiddenInput)

    def __init__(self, data: QueryDict | None, instance: Model, secrets: dict[str, str]) -> None:
        super().__init__(None if data is None else data.copy(), instance=instance)
        self._secrets = secrets
        self._stored = {name: self._text(name, value) for name, value in self.initial.items()}
        self.initial["seen"] = self._stored | secrets

    def clean(self) -> None:
        super().clean()
        seen = self.cleaned_data.get("seen")
        if not isinstance(seen, dict):
            return
        changes = [
            f"{self[name].label}: changed."
            for name, fingerprint in self._secrets.items()
            if seen.get(name, fingerprint) != fingerprint
        ]
        shown: Any = self.data
        for name, stored in self._stored.items():
            typed, before = self._text(name, self[name].data), seen.get(name, stored)
            if stored in (before, typed):
                continue
            change = f"{self[name].label}: now {self._in_words(name, stored)}."
            if typed == before:
                shown[self.add_prefix(name)] = stored
            else:
                change += " Saving again replaces that with what you typed."
            changes.append(change)
        shown["seen"] = self.fields["seen"].prepare_value(self.initial["seen"])
        if changes:
            raise forms.ValidationError([_REFUSAL, *changes])

    def _text(self, name: str, value: Any) -> str:
        """Give a value as a browser would send it, so that stored and typed ones compare."""
        value = self.fields[name].prepare_value(value)
        if isinstance(value, bool):
            return "on" if value else ""
        return "" if value is None else str(value).replace("\r\n", "\n").strip()

    def _in_words(self, name: str, text: str) -> str:
        if isinstance(self.fields[name], forms.BooleanField):
            return text or "off"
        return text.replace("\n", ", ") or "empty"
