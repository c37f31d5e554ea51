"""`eval from-transcript`: turn conversations with a real client into tasks."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from textwrap import indent
from urllib.parse import urlsplit

from evals.formats.transcripts.reading import read_sessions
from evals.kinds.generation.from_transcript.conversation import Conversation, task_id_of
from evals.kinds.generation.from_transcript.plan import from_transcript_request
from evals.numbers import counted
from evals.plans.model_defaults import answering_model
from evals.plans.options import OptionError, Options
from evals.plans.results import NO_VERDICT, PASSED
from evals.plans.work import Work
from evals.providers.registry import is_local, name_of, provider_of
from skilleval_web.cli.authoring.growing_suite import ADDED, GrowingSuite
from skilleval_web.cli.authoring.scaffold import named_folder
from skilleval_web.cli.flags import LaunchFlags, OutputFlags
from skilleval_web.cli.output.console import has_a_person, say, warn, warn_of_findings
from skilleval_web.cli.running.launch import launch


def from_transcript(
    paths: Sequence[Path], name: str, options: Options, setup: LaunchFlags, output: OutputFlags
) -> int:
    if setup.server:
        raise OptionError("server", "Transcripts are read on this machine, and stay here. Drop it.")
    suite = GrowingSuite(named_folder("evals", name))
    suite.require_room()
    recipient = _recipient(answering_model(options))
    sessions, warnings = read_sessions(paths)
    warn_of_findings(warnings)
    sources = suite.sources()
    new = [each for each in sessions if sources.get(task_id_of(each)) != ADDED]
    if known := len(sessions) - len(new):
        say(f"{suite.folder} has already had a task from {counted(known, 'transcript')} of these.")
    if not new:
        say("No task was added.")
        return PASSED if known else NO_VERDICT
    conversations = [Conversation.of(each, suite.folder) for each in new]
    for each in conversations:
        _show(each, recipient)
    say(
        "Names and other personal details are not removed, and a scanner can miss a credential. "
        f"Requests and services' replies are written to {suite.tasks_file}, so read that before "
        "you run or commit it."
    )
    request = from_transcript_request(conversations, suite.folder, options)
    # Whoever can be asked is asked, with the price, before anything is sent or stored.
    return launch(Work.single(request), replace(setup, cost=setup.cost or has_a_person()), output)


def _show(conversation: Conversation, recipient: str) -> None:
    say(f"{conversation.file}: {conversation.summary}.", "bold")
    for warning in conversation.warnings:
        warn(warning)
    if conversation.material:
        say(f"This, and no more of it, will be sent to {recipient}:")
        say(indent(conversation.material, "  | ", lambda _: True))
    else:
        say("The user said nothing after the request, so none of it will be sent.")


def _recipient(model: str) -> str:
    provider = provider_of(model)
    if is_local(model):
        return f"{name_of(model)}, on this machine"
    # An address may hold a password.
    host = urlsplit(provider.address()).netloc.rpartition("@")[2]
    return f"{name_of(model)} at {host or provider.name}"
