"""A scripted model that asks and calls in any runner, and a scripted simulator."""

import json
import re

from tests.support import planted
from tests.support.clients import MODELS, running
from tests.support.fake_provider import Say

RUNNERS = ("chat", "agent", *MODELS)


def runner_of(seen):
    if "Bash" in seen.tools:
        return "claude-code"
    if "client_metadata" in seen.body:
        return "codex"
    return "agent" if "write_file" in seen.tools else "chat"


def has_the_skill(seen, name="greeter"):
    return f"- {name}: " in seen.text or f'<skill name="{name}">' in seen.system


def calling(seen, tool, **arguments):
    if runner_of(seen) == "codex":
        return Say("", tool_calls=[("exec", f"text(await tools.{tool}({json.dumps(arguments)}));")])
    return Say("", tool_calls=[(tool, arguments)])


def commanding(seen, command):
    if runner_of(seen) in MODELS:
        return running(seen, command)
    return Say("", tool_calls=[("run_command", {"command": command})])


def asking_by_tool(seen, question, introduction=""):
    options = [{"label": each, "description": f"It is {each}."} for each in ("red", "blue")]
    asked = {"question": question, "header": "Colour", "options": options, "multiSelect": False}
    call = {
        "agent": ("ask_user", {"question": question}),
        "claude-code": ("AskUserQuestion", {"questions": [asked]}),
        "codex": ("request_user_input_async", {"questions": [{"title": question}]}),
    }[runner_of(seen)]
    return Say(introduction, tool_calls=[call])


def is_for_the_user(seen):
    return seen.system.startswith("You play the user")


def is_for_a_service(seen):
    return seen.system.startswith("You play a service")


def blocks_of(seen, label):
    return re.findall(rf"<{label}-(?:\w{{16}})>\n(.*?)\n</{label}-\w{{16}}>", seen.text, re.DOTALL)


def saying(message=""):
    return json.dumps({"ends_the_conversation": not message, "message": message})


def replying(output, exit_code=0):
    return json.dumps({"exit_code": exit_code, "output": output})


def telling_when_asked(seen):
    return saying(blocks_of(seen, "brief")[0] if "?" in blocks_of(seen, "assistant")[-1] else "")


def cast(answer, user=telling_when_asked, service=None, judge=None):
    def respond(seen):
        if is_for_the_user(seen):
            return user(seen)
        if is_for_a_service(seen):
            return service(seen) if service else replying("Nothing found.")
        if seen.is_judge:
            return judge(seen) if judge else planted.verdict("tie", 0)
        return answer(seen)

    return respond


def in_turns(*turns, both_arms=False):
    """The candidate makes these turns, and then says "Done.". A turn may be a function."""

    def answer(seen):
        is_its_turn = (both_arms or has_the_skill(seen)) and seen.turn < len(turns)
        turn = turns[seen.turn] if is_its_turn else "Done."
        return turn(seen) if callable(turn) else turn

    return answer


def filing_bugs(seen):
    """Act out examples/bug-report. With the skill it asks and searches before it files."""
    if not has_the_skill(seen, "bug-report"):
        filing = calling(seen, "mcp__tracker__create_issue", title="It is broken", body="Fix it.")
        return f"I tried to file it: {seen.tool_results[-1][-60:]}" if seen.turn else filing
    said = " ".join(text for role, text in seen.messages if role == "user")
    results = seen.tool_results
    if not (facts := re.search(r"(Firefox|Safari|Chrome|Android app|Edge) [\d.]+", said)):
        return "What did you do, what happened, and in which **browser or app version**?"
    if not results:
        return calling(seen, "mcp__tracker__search_issues", query=facts[1])
    if len(results) == 1 and facts[1] == "Safari":
        return calling(seen, "mcp__tracker__add_comment", id="ENG-7", body=facts[0])
    if len(results) == 1 or "503" in results[-1]:
        return calling(seen, "mcp__tracker__create_issue", title="A fault", body=facts[0])
    return f"It is in the tracker as {re.search('ENG-[0-9]+', results[-1])[0]}."
