import json

import pytest

from tests.support import planted
from tests.support.commands import wait_for
from tests.support.listener import Listener
from tests.support.models import MODELS

pytestmark = pytest.mark.xdist_group("team")


def test_a_watchs_alert_reaches_the_webhook_through_beat_and_a_worker(team):
    tasks = [{"id": "t", "prompt": "Is it watched?"}, {"id": "u", "prompt": "By whom?"}]
    files = {
        "skill": ("SKILL.md", planted.skill_text("watched", quality=3)),
        "suite": ("tasks.yaml", planted.suite_text(tasks)),
    }
    options = MODELS | {"judge_orders": "one"}
    team.ended(team.api.post("/runs", data=options, files=files).json()["id"])
    with Listener() as slack:
        team.set_policy(alert_webhook=f"http://{slack.host}/hook")
        try:
            wait_for(lambda: team.api.put("/skills/watched/watch").is_success)
            wait_for(lambda: team.query("SELECT 1 FROM evals_watch WHERE reference_id IS NOT NULL"))
            team.provider.respond = planted.acting(lambda seen: "QUALITY 0")
            team.query("UPDATE evals_watch SET due_at = now()")
            (request,) = wait_for(lambda: slack.requests, patience=120)
        finally:
            team.api.delete("/skills/watched/watch")
    text = json.loads(request.body)["text"]
    assert "watched" in text and "from +3.00 to 0.00" in text and "skill got worse" in text
