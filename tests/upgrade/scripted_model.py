"""The model that answered the stored calls, and that answers the ones after an upgrade.

The recorded figures follow from its replies. It may learn new requests, but it must never change
a reply. A reply depends on the request alone, so the order of the calls does not matter.
"""

import json
import re

from tests.support import clients
from tests.support.fake_provider import Say


class ScriptedModel:
    """An answer is as good as its skill's QUALITY plus its task's BONUS, and 0 with no skill."""

    def __init__(self):
        # A skill that says DRIFTS loses this much of its quality.
        self.decline = 0

    def __call__(self, seen):
        if "load_skill" in seen.tools:
            return _choice(seen)
        if "You write tasks" in seen.system:
            return _say(seen, json.dumps(_draft(seen)))
        if seen.system.startswith("You improve a skill"):
            edits = [{"summary": "Say more.", "changes": [{"old": "", "new": "Add QUALITY 3."}]}]
            return _say(seen, json.dumps({"diagnosis": "It is too weak.", "edits": edits}))
        if "Bash" in seen.tools:
            return _clients_turn(seen)
        if "run_command" in seen.tools and "Build the report" in _question(seen):
            return _builders_turn(seen)
        if seen.is_judge:
            judge = _grading if "<rubric-" in seen.text else _preference
            return _say(seen, json.dumps(judge(seen)))
        answer = f"This answer to “{_question(seen)}” has QUALITY {self._quality(seen)}."
        return _agents_turn(seen, answer) if "write_file" in seen.tools else _say(seen, answer)

    def _quality(self, seen):
        if not (qualities := _numbers("QUALITY", seen.system)):
            return 0
        decline = self.decline if "DRIFTS" in seen.system else 0
        return sum(qualities) + sum(_numbers("BONUS", _question(seen))) - decline


def _say(seen, text, **more):
    """A skill makes a call dearer, so the two arms' usage cannot be swapped unnoticed."""
    input_tokens = 300 if "QUALITY" in seen.system else 100
    return Say(text, input_tokens=input_tokens, output_tokens=20, cached_tokens=0, **more)


def _numbers(word, text):
    return [int(number) for number in re.findall(rf"{word} (-?\d+)", text)]


def _question(seen):
    return seen.messages[0][1].strip().splitlines()[0]


def _block(seen, label):
    return re.search(rf"<({label}-\w{{16}})>\n(.*)\n</\1>", seen.text, re.DOTALL)[2]


def _preference(seen):
    first, second = (sum(_numbers("QUALITY", _block(seen, f"answer-{each}"))) for each in "AB")
    lead = first - second
    winner = "tie" if lead == 0 else "A" if lead > 0 else "B"
    return {
        "rationale": f"It is {first} to {second}.",
        "winner": winner,
        "margin": min(abs(lead), 3),
    }


def _grading(seen):
    percent = 40 + 20 * sum(_numbers("QUALITY", _block(seen, "answer")))
    marks = [
        {
            "name": each["name"],
            "rationale": f"It earns {percent}%.",
            "score": int(percent > 50) if each["pass_or_fail"] else each["max"] * percent / 100,
        }
        for each in json.loads(_block(seen, "rubric"))
    ]
    return {"dimensions": marks}


def _agents_turn(seen, answer):
    """The second turn reads what the first wrote, so a resumed run needs its workspace back."""
    calls = [
        ("write_file", {"path": "answer.txt", "content": f"{answer}\n"}),
        ("read_file", {"path": "answer.txt"}),
    ]
    if seen.turn == len(calls):
        return _say(seen, "The work is done.")
    return _say(seen, "I am working.", thinking="I need a tool.", tool_calls=[calls[seen.turn]])


def _builders_turn(seen):
    """Only the candidate has the script, so the baseline's command fails, as do its tests."""
    commands = [
        "sh /skills/builder/scripts/total.sh",
        "cat /skills/builder/scripts/total.sh",
        r"rm old.txt && printf '\377\000' > chart.bin && exit 3",
    ]
    calls = [("run_command", {"command": each}) for each in commands]
    calls.append(("write_file", {"path": "notes.md", "content": "# Notes\n"}))
    if seen.turn:
        return _say(seen, f"It has QUALITY {sum(_numbers('QUALITY', seen.system))}.")
    return _say(seen, "I am building.", tool_calls=calls)


def _clients_turn(seen):
    quality = sum(_numbers("QUALITY", seen.text)[:1])
    if load := clients.loading(seen, "hosted"):
        return load
    if seen.turn > bool(quality):
        return f"It has QUALITY {quality}."
    return clients.running(seen, "echo done > answer.txt", "ls missing")


def _choice(seen):
    """The model loads the first skill whose description has the query's last word."""
    word = seen.messages[-1][1].split()[-1]
    for name, text in re.findall(r"<name>(.*)</name>\n<description>(.*)</", seen.system):
        if word in re.findall(r"\w+", text):
            return _say(seen, "", tool_calls=[("load_skill", {"name": name})])
    return _say(seen, "No skill is needed.")


def _draft(seen):
    count = int(re.search(r"exactly (\d+)", seen.system)[1])
    coding = {"files": [{"path": "src/app.py", "content": "x = 1\n"}], "correctness": "It runs."}
    rest = coding if "coding agent" in seen.system else {"context": ""}
    return {"tasks": [{"id": f"d{n}", "prompt": f"Do job {n}.", **rest} for n in range(count)]}
