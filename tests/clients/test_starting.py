"""Which client a run gets, and who may run it."""

import threading
from dataclasses import replace

import pytest

from evals import services
from evals.clients import slots
from evals.clients.codex import Codex
from evals.engine.runs.delays import Delays, record_heartbeat
from evals.engine.steps.abilities import Abilities
from evals.formats.trigger_set import Query
from evals.kinds.comparison.planning.request import comparison_request
from evals.kinds.comparison.setup import Setup
from evals.kinds.triggers.plan import triggers_request
from evals.kinds.triggers.steps import SkillListing
from evals.models import Step
from evals.plans.options import OptionError, Options
from evals.plans.rules import Rules
from evals.plans.work import Work
from evals.services import Origin
from evals.workspace.spec import Sandbox
from judges.pairs import Side
from tests.support import planted
from tests.support.clients import MODELS, loading, running
from tests.support.fake_provider import Say
from tests.support.runs import as_json, start, start_run, summary_of, work

ELSEWHERE = Rules(client_versions={"claude-code": "1.0.0", "codex": "1.0.0"})


def planned(rules=ELSEWHERE, **options):
    return comparison_request(planted.comparison(1), Options(**options), rules)


def test_a_missing_client_is_named_with_its_install_command(needs_bubblewrap, monkeypatch):
    monkeypatch.setattr(Codex, "command", "absent")
    with pytest.raises(OptionError, match="npm install --global @openai/codex"):
        planned(Rules(), runner="codex")


def test_a_client_never_runs_outside_the_sandbox():
    with pytest.raises(OptionError, match="only in the sandbox"):
        planned(Rules(sandbox=Sandbox(kind="none")), runner="codex")


def test_a_client_gets_a_model_of_its_own_provider():
    assert planned(runner="codex").plan.model.startswith("openai:")
    with pytest.raises(OptionError, match="only with models on openai"):
        planned(runner="codex", model="claude-haiku-4-5")


def test_an_effort_that_a_client_ignores_is_refused():
    with pytest.raises(OptionError, match="ignores the reasoning effort 'none'"):
        planned(runner="claude-code", effort="none")


def test_the_estimate_counts_the_clients_own_prompt():
    def tokens(runner):
        return services.preview(
            Work.single(planned(runner=runner)), has_records=False
        ).estimate.input_tokens

    assert tokens("claude-code") > tokens("agent") + 16 * 20_000


def test_a_setting_that_a_client_is_not_left_to_act_on_is_still_a_blind_spot():
    edited = planted.skill_text().replace("Greets.", "Waves.\nallowed-tools: Bash\ncontext: fork")
    comparison = planted.edit({}, {"SKILL.md": edited})
    plan = comparison_request(comparison, Options(runner="claude-code"), ELSEWHERE).plan
    [spot] = plan.known_blind_spots
    assert "frontmatter's allowed-tools changed" in spot.detail


def test_installing_a_client_voids_no_answer_of_the_agent():
    assert planned(runner="agent").plan == planned(Rules(), runner="agent").plan


@pytest.mark.django_db
def test_a_server_runs_no_client_until_an_administrator_allows_it(provider):
    with pytest.raises(OptionError, match="administrator"):
        planned(services.server_rules(), runner="codex")
    with pytest.raises(OptionError, match="administrator"):
        services.check(Work.single(planned(runner="codex")))


def test_a_worker_leaves_the_steps_of_another_version_and_the_run_says_so(server, provider):
    run = start(planted.comparison(1), rules=ELSEWHERE, runner="codex")
    work()
    record_heartbeat("worker", 0, Abilities(clients={"codex": "2.0.0"}), has_looked_for_work=True)
    assert not provider.requests and not run.steps.filter(state=Step.State.FAILED)
    assert "@openai/codex@1.0.0" in Delays().cause_of(run)


def test_another_version_of_the_client_is_not_like_for_like(server):
    old, new = (
        Setup.of(start(rules=Rules(client_versions={"codex": version}), runner="codex"))
        for version in ("1.0.0", "2.0.0")
    )
    [difference] = old.differences(new)
    assert difference.clause == "the client changed from Codex 1.0.0 to Codex 2.0.0"


def test_a_machine_runs_only_so_many_clients_at_once(monkeypatch, tmp_path):
    monkeypatch.setenv(slots.SLOTS_VARIABLE, "2")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    has_waited = threading.Event()

    def give_up(seconds):
        has_waited.set()
        raise TimeoutError

    with slots.client_slot(give_up):
        with slots.client_slot(give_up), pytest.raises(TimeoutError), slots.client_slot(give_up):
            pass
        with slots.client_slot(give_up):
            assert has_waited.is_set()


def test_a_trigger_check_stops_the_real_client_at_its_choice(client, server, provider):
    def choose(seen):
        return loading(seen, "greeter" if "Say hello" in seen.text else "sheets")

    provider.respond = choose
    queries = [Query(text=text, should_trigger=True) for text in ("Say hello", "Wave at Ann")]
    rivals = [SkillListing(name="sheets", description="Makes: sheets.")]
    options = Options(runner=client, model=MODELS[client], runs=1)
    request = triggers_request(planted.comparison().candidate, queries, rivals, options)
    run = start_run(request, Origin())
    work()
    found = [(each["triggered"], each["takenBy"]) for each in as_json(summary_of(run))["queries"]]
    assert (found, len(provider.requests)) == ([(1, {}), (0, {"sheets": 1})], 2)


@pytest.mark.parametrize(
    ("command", "found"),
    [("ls", (1, 1, 0)), ("touch notes.txt", (1, 0, 0)), ("pwd", (0, 0, 1))],
    ids=["looks and loads", "works without", "never chooses"],
)
def test_a_query_is_a_miss_only_once_the_client_has_chosen(server, provider, command, found):
    def choose(seen):
        if seen.turn == 4 and command != "pwd":
            return Say("", tool_calls=[("Skill", {"skill": "greeter"})])
        return running(seen, f"{command} # {seen.turn}")

    provider.respond = choose
    options = Options(runner="claude-code", model=MODELS["claude-code"], runs=1)
    queries = [Query(text="Say hello", should_trigger=True)]
    run = start_run(
        triggers_request(planted.comparison().candidate, queries, [], options), Origin()
    )
    work()
    [query] = as_json(summary_of(run))["queries"]
    assert (query["repeats"], query["triggered"], query["errors"]) == found


def test_claude_code_lists_a_skill_with_paths_once_it_works_on_such_a_file(server, provider):
    def choose(seen):
        if "- greeter: " in seen.text:
            return Say("", tool_calls=[("Skill", {"skill": "greeter"})])
        path = "a.py" if "In Python" in seen.text else "a.txt"
        return Say("", tool_calls=[("Write", {"file_path": f"{seen.turn}{path}", "content": "1"})])

    provider.respond = choose
    text = planted.skill_text().replace("Greets.", 'Greets.\npaths: "*.py"')
    queries = [Query(text=text, should_trigger=True) for text in ("In Python", "In prose")]
    options = Options(runner="claude-code", model=MODELS["claude-code"], runs=1)
    skill = planted.edit({}, {"SKILL.md": text}).candidate
    run = start_run(triggers_request(skill, queries, [], options), Origin())
    work()
    found = [(each["triggered"], each["errors"]) for each in as_json(summary_of(run))["queries"]]
    assert found == [(1, 0), (0, 0)]


def test_a_skill_that_an_earlier_turn_names_is_invoked():
    said = [("user", "/greeter Ada"), ("assistant", "Hello, Ada."), ("user", "Again.")]
    task = {"id": "a", "turns": [{"role": role, "content": text} for role, text in said]}
    plan = comparison_request(planted.comparison([task]), Options(runner="codex"), ELSEWHERE).plan
    first = plan.used_runners[0].first_request(plan.tasks[0], Side.CANDIDATE, 1)
    assert first.messages[0].text.startswith("$greeter ")


def test_a_note_says_that_a_chained_skill_may_never_be_loaded():
    signer = planted.comparison(1, name="signer").candidate
    comparison = replace(planted.comparison(1), chained=(signer,))
    plan = comparison_request(comparison, Options(runner="codex"), ELSEWHERE).plan
    assert any("No task invokes signer" in note for note in plan.used_runners[0].notes())
