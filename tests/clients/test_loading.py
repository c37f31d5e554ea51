"""A skill is known to be loaded by what its model is sent."""

from evals.providers.messages import Message, Request
from evals.runners import loading

RULE = "Always greet people by their full names, please."


def test_a_skill_is_loaded_though_the_client_ran_its_block_of_commands():
    body = f"```!\ngit log --oneline --since yesterday\ngit status --short --branch\n```\n{RULE}"
    sent = Message(role="user", text=f"## main\n{RULE}")
    request = Request(model="any", system="", messages=(sent,), max_tokens=1)
    assert loading.shows(request, loading.marks_of(body, []))
