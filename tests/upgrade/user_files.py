"""These are the skills and suites in the user's folder. A snapshot keeps its own copy of them.

No two suites share a prompt, so a run reuses another's calls only where that is meant.
"""

import json

import yaml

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

FILES = {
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
        for topic in ("one-order", "chained", "branch", "submitted", "cancelled")
    },
    **{
        f"suites/{topic}.yaml": suite(topic, (0, -1, 1))
        for topic in ("incomplete", "paused", "failed", "limited", "active")
    },
    "suites/queries.json": queries("pending", "letters"),
    "calibration.yaml": yaml.safe_dump({"calibration": _LABELLED}),
    **library("library", "letters"),
    **library("changed/library", "numbers"),
    "undrafted/first/SKILL.md": skill("first", 1),
    "undrafted/second/SKILL.md": skill("second", 1),
}
