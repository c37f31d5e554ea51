"""This script prints the parts of the interface that only the code itself can list.

It runs in a process of its own, which imports the tree that is being listed.
"""

import os
import re

import django
from typer.main import get_command


def command_lines(command, name):
    yield f"command: {name}"
    position = 0
    for parameter in command.params:
        if parameter.param_type_name == "argument":
            position += 1
            spellings = [f"argument {position}"]
        else:
            spellings = [*parameter.opts, *parameter.secondary_opts]
        yield from (f"command: {name} {spelling}" for spelling in spellings)
    for word, inner in getattr(command, "commands", {}).items():
        yield from command_lines(inner, f"{name} {word}")


def route_lines(patterns, prefix="/"):
    """A parameter's name and converter are no part of an address."""
    for each in patterns:
        route = prefix + re.sub(r"<[^>]*>", "{}", str(each.pattern))
        if hasattr(each, "url_patterns"):
            yield from route_lines(each.url_patterns, route)
        else:
            yield f"route: {route}"


def lines():
    os.environ["DJANGO_SETTINGS_MODULE"] = "skilleval_web.settings"
    django.setup()
    from skilleval_web.celery import app as celery
    from skilleval_web.cli.app import app
    from skilleval_web.urls import urlpatterns

    try:
        from skilleval_web.deployment import Deployment
    except ModuleNotFoundError:
        from skilleval_web.environment import Environment as Deployment

    yield from command_lines(get_command(app), "skilleval")
    yield from route_lines(urlpatterns)
    yield from (f"celery task: {name}" for name in celery.tasks if not name.startswith("celery."))
    yield f"celery queue: {celery.conf.task_default_queue}"
    yield from (f"setting: SKILLEVAL_{name.upper()}" for name in Deployment.model_fields)


if __name__ == "__main__":
    print("\n".join(lines()))
