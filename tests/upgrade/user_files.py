"""These are the skills and suites in the user's folder. A snapshot keeps its own copy of them.

No two suites share a prompt, so a run reuses another's calls only where that is meant.
"""

import json

import yaml

from tests.support.containers import BASE

CRITERIA = {
    "context": "Look for a single entry point.",
    "dimensions": [
        {"name": "correctness", "max_score": 30},
        {"name": "skill_adherence", "max_score": 25},
        {"name": "code_quality", "max_score": 20},
        {"name": "test_coverage", "max_score": 15},
        {"name": "documentation", "max_score": 10},
    ],
}
# A host loads this skill, though it strays from the specification in every line.
MESSY_SKILL = (
    "\ufeff---\r\nname: Messy_Skill\r\ndescription: Use when: logs are noisy\r\n"
    "version: 1.10\r\nlicense: MIT # or not\r\nmetadata:\r\n  tags: [a, b]\r\n---\r\n"
    "Answer with QUALITY 1. See [the guide](references/missing.md).\r\n"
)
MESSY_SUITE = """\
unreviewed: true
x-checks: &checks
  must_contain: [answer, 010]
  regex_match: /QUALITY/
tasks:
  - id: 1.10
    prompt: Tidy the log of build #7
    assertions: *checks
  - id: no
    prompt: Räume das Protokoll auf, 日志 🙂
"""


def skill(name, quality, topic=None, more=""):
    frontmatter = f"---\nname: {name}\ndescription: Use for {topic or name}.\n---\n"
    return f"{frontmatter}As {name}, answer with QUALITY {quality}. {more}\n"


def suite(topic, bonuses=(0, 0), more=(), **keys):
    tasks = [
        {"id": f"t{number}", "prompt": f"Question {number} on {topic}, BONUS {bonus}?", **keys}
        for number, bonus in enumerate(bonuses, start=1)
    ]
    return yaml.safe_dump({"tasks": [*tasks, *more]})


def queries(should, should_not):
    asked = [(should, True), (f"{should} today", True), (should_not, False)]
    return json.dumps([{"query": f"Help with {q}", "should_trigger": flag} for q, flag in asked])


def coding_task(folder, prompt):
    files = {"task.md": prompt, "criteria.json": json.dumps(CRITERIA), "app.py": "pass\n"}
    return {f"{folder}/{name}": text for name, text in files.items()}


def library(folder, alphas_topic):
    return {
        f"{folder}/alpha/SKILL.md": skill("alpha", 3, alphas_topic),
        f"{folder}/alpha/tasks.yaml": suite("alpha", (0,) * 6),
        f"{folder}/alpha/evals/eval_queries.json": queries("letters", "numbers"),
        f"{folder}/beta/SKILL.md": skill("beta", 0, "numbers"),
        f"{folder}/beta/tasks.yaml": suite("beta"),
        f"{folder}/beta/evals/eval_queries.json": queries("numbers", "weather"),
        f"{folder}/bare/SKILL.md": skill("bare", 1),
    }


_CONVERSATION = {
    "id": "follow-up",
    "context": "The team ships a billing service.",
    "turns": [
        {"role": "user", "content": "Greet the team."},
        {"role": "assistant", "content": "Which team?"},
        {"role": "user", "content": "Mine."},
    ],
    "assertions": {"must_contain": ["QUALITY 2"], "max_length": 800},
}
_CASES = [
    {"id": 1, "prompt": "Greet a guest.", "assertions": ["It is warm", "It is short"]},
    {"id": 2, "prompt": "Greet a rival, BONUS -2.", "expected_output": "A cool greeting."},
]
_LABELLED = [
    {"id": name, "task": "Add.", "outputA": a, "outputB": b, "expectedWinner": winner}
    for name, a, b, winner in [
        ("easy", "QUALITY 2, at length", "QUALITY 0", "A"),
        ("misjudged", "QUALITY 1", "QUALITY 0", "B"),
    ]
]

_BUILD = {
    "id": "build",
    "prompt": "Build the report.",
    "files": ["data/sales.csv", {"path": "old.txt", "content": "Stale.\n"}],
    "assertions": {"file_exists": ["report.csv"], "ran": ["total"], "did_not_run": ["curl"]},
    "verify": {"command": "sh check.sh", "files": ["check.sh"]},
}
_REWARD = '#!/bin/sh\ngrep -c "QUALITY 2" /root/answer.txt > /logs/verifier/reward.txt\n'
_SCENARIO = {
    "name": "Greets",
    "prompt": "Greet in C#.",
    "setup": {"files": [{"path": "a.cs", "content": "class A {}"}], "commands": ["dotnet build"]},
    "assertions": [{"type": "output_contains", "value": "done"}],
    "rubric": ["It is warm"],
}
_WAZA_TASK = {
    "id": "greets",
    "inputs": {"prompt": "Greet in Go."},
    "graders": [{"type": "text", "name": "good", "config": {"contains": ["QUALITY 2"]}}],
}
_CHECKED_CASE = {
    "id": 1,
    "prompt": "Greet in a file.",
    "files": ["names.txt"],
    "assertions": ["It is warm", {"type": "file_exists", "path": "answer.txt"}],
}
OTHER_SUITES = {
    "dotnet/eval.yaml": yaml.safe_dump({"scenarios": [_SCENARIO]}),
    "waza/eval.yaml": yaml.safe_dump({"skill": "polyglot", "tasks": ["tasks/*.yaml"]}),
    "waza/tasks/greets.yaml": yaml.safe_dump(_WAZA_TASK),
    "plugin/greets/prompt.md": "Greet in a plugin.",
    "plugin/greets/graders/warm.md": "---\ntype: llm\n---\nIt is warm",
    "checked/evals.json": json.dumps({"evals": [_CHECKED_CASE]}),
    "checked/names.txt": "Ada\n",
    "json/tasks.json": json.dumps({"tasks": [{"id": "j", "prompt": "Greet in JSON."}]}),
}

FILES = {
    "builder/SKILL.md": skill("builder", 2, more="Run scripts/total.sh."),
    "builder/scripts/total.sh": 'printf "region,total\\nall,30\\n" > report.csv\n',
    "builder/tasks.yaml": yaml.safe_dump({"tasks": [_BUILD]}),
    "builder/data/sales.csv": "north,10\nsouth,20\n",
    "builder/check.sh": "grep all,30 report.csv\n",
    "hosted/SKILL.md": skill("hosted", 2),
    "hosted/tasks.yaml": suite("clients", (0,), assertions={"file_exists": ["answer.txt"]}),
    "harbor/count/instruction.md": "Write an answer on the machine.",
    "harbor/count/task.toml": 'version = "1.0"\n[environment]\nallow_internet = false\n',
    "harbor/count/environment/Dockerfile": f"FROM {BASE}\nWORKDIR /root\nCOPY input.txt /root/\n",
    "harbor/count/environment/input.txt": "given\n",
    "harbor/count/environment/skills/machinist/SKILL.md": skill("machinist", 2),
    "harbor/count/tests/test.sh": _REWARD,
    "harbor/count/solution/solve.sh": "#!/bin/sh\necho QUALITY 2 > /root/answer.txt\n",
    **{
        f"{name}/{path}": text
        for name in ("weak", "feeble")
        for path, text in {
            "SKILL.md": skill(name, 0),
            "tasks.yaml": suite(name, (0,) * 15),
        }.items()
    },
    "polyglot/SKILL.md": skill("polyglot", 2),
    **{f"suites/{path}": text for path, text in OTHER_SUITES.items()},
    "greeter/SKILL.md": skill("greeter", 2),
    "greeter/tasks.yaml": suite("greetings", (1, 0, 0, -3), [_CONVERSATION]),
    "edited/greeter/SKILL.md": skill("greeter", 3),
    "stylist/SKILL.md": skill("stylist", 2, more="Follow [the style](references/style.md)."),
    "stylist/references/style.md": "Be brief.\n",
    "stylist/tasks.yaml": suite("style"),
    "polite/SKILL.md": skill("polite", 1),
    # This skill has no frontmatter, so its name is in none of its files.
    "harmful/SKILL.md": "Answer with QUALITY -3.\n",
    "harmful/tasks.yaml": suite("harm", (0, 0, 0, 1)),
    "drifter/SKILL.md": skill("drifter", 3, more="It DRIFTS."),
    "drifter/tasks.yaml": suite("drift", (0,)),
    "messy/SKILL.md": MESSY_SKILL,
    "messy/tasks.yaml": MESSY_SUITE,
    "coder/SKILL.md": skill("coder", 2),
    "coder/references/checklist.md": "Run the tests.\n",
    **coding_task("coder/evals/fix", "Fix the app."),
    "pending/SKILL.md": skill("pending", 2, more="See references/checklist.md."),
    "pending/references/checklist.md": "Finish it.\n",
    **coding_task("suites/paused-agent", "Finish the app."),
    "suites/evals.json": json.dumps({"skill_name": "greeter", "evals": _CASES}),
    "suites/assertions.yaml": suite("checks", (0, 1), assertions={"must_contain": "QUALITY 2"}),
    "suites/unproven.yaml": suite("doubts", (0, 0, -1, -3)),
    **{
        f"suites/{topic}.yaml": suite(topic, (0, -1))
        for topic in ("one-order", "chained", "branch", "submitted", "cancelled", "project")
    },
    **{
        f"suites/{topic}.yaml": suite(topic, (0, -1, 1))
        for topic in ("incomplete", "paused", "failed", "limited", "active", "budget", "cut-off")
    },
    "suites/queries.json": queries("pending", "letters"),
    "calibration.yaml": yaml.safe_dump({"calibration": _LABELLED}),
    **library("library", "letters"),
    **library("changed/library", "numbers"),
    "undrafted/first/SKILL.md": skill("first", 1),
    "undrafted/second/SKILL.md": skill("second", 1),
}
