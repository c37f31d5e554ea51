"""A control does what the words beside it call for, so that nobody has to look for the way."""

from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpRequest
from django.urls import reverse
from pydantic import BaseModel, TypeAdapter


class Control(BaseModel, frozen=True):
    label: str
    address: str
    # With these it is a button that posts them, and without them a link.
    fields: dict[str, str] | None = None


_CONTROLS = TypeAdapter(tuple[Control, ...])


def link(label: str, route: str, *arguments: object, **query: object) -> Control:
    address = reverse(route, args=arguments)
    return Control(label=label, address=f"{address}?{urlencode(query)}" if query else address)


def button(label: str, route: str, *arguments: object, **fields: object) -> Control:
    posted = {name: str(value) for name, value in fields.items()}
    return Control(label=label, address=reverse(route, args=arguments), fields=posted)


def announce(request: HttpRequest, outcome: str, *controls: Control) -> None:
    """Have the next page say what was done, with these beside it."""
    messages.success(request, outcome, extra_tags=_CONTROLS.dump_json(controls).decode())


def controls_in(extra_tags: str | None) -> tuple[Control, ...]:
    return _CONTROLS.validate_json(extra_tags) if extra_tags else ()
