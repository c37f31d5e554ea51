"""A model is chosen from a list, and can be typed only where the rules allow any model."""

from collections.abc import Mapping, Sequence
from typing import Any

from django import forms

# No model has this name, so it can stand for the one that is typed.
ANOTHER = "?"


class ModelPicker(forms.Widget):
    template_name = "parts/model_picker.html"

    def __init__(self, other_choices: Mapping[str, str]) -> None:
        """`other_choices` are the values that name no model, each with its label."""
        super().__init__()
        self.other_choices = other_choices
        self.offered: Sequence[str] = ()
        self.takes_any = True

    def get_context(self, name: str, value: Any, attrs: dict[str, Any] | None) -> dict[str, Any]:
        choices = {**self.other_choices, **{each: each for each in self.offered}}
        chosen, typed = value or next(iter(choices), ANOTHER), ""
        if self.takes_any:
            if chosen not in choices:
                chosen, typed = ANOTHER, value or ""
            choices[ANOTHER] = "Another model…"
        else:
            choices.setdefault(chosen, f"{chosen} (not allowed)")
        own = {"choices": choices.items(), "chosen": chosen, "typed": typed}
        return super().get_context(name, value, attrs) | own | {"takes_any": self.takes_any}

    def value_from_datadict(self, data: Mapping[str, Any], files: Any, name: str) -> Any:
        chosen = data.get(name)
        return data.get(f"{name}_typed") if chosen == ANOTHER else chosen
