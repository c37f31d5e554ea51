"""What the command says about its models before it spends, and the prices that it is given."""

import json

import pytest

from tests.support.fake_provider import Say
from tests.support.planted import acting

NEW = ("--model", "openai:gpt-99", "--judge-provider", "openai")


def configure(project, prices):
    (project.folder / "skilleval.config.json").write_text(json.dumps({"prices": prices}))


def test_a_judge_that_a_stray_key_chose_is_named_before_anything_is_spent(project, provider):
    said = project.run(project.skill(), "--cost").stderr
    assert "claude-sonnet-4-6 answers, as no model was named." in said
    assert "gemini-3.5-flash judges, as no judge was named and GEMINI_API_KEY is set." in said
    assert provider.requests == []


def test_a_limit_on_a_model_with_no_price_names_it_and_works_with_the_remedy(project, provider):
    refused = project.run(project.skill(tasks=1), *NEW, "--max-cost", 5)
    assert (refused.returncode, provider.requests) == (2, [])
    assert "gpt-99 has no known price" in refused.stderr
    (project.folder / "skilleval.config.json").write_text(
        refused.stderr[refused.stderr.index("{") :]
    )
    usage = project.report("greeter", *NEW, "--max-cost", 5)["usage"]["candidate"]
    assert usage["cost"] == pytest.approx((100 * 3 + 20 * 15) / 1e6)


def test_a_resumed_run_keeps_the_prices_that_it_began_with(project, provider):
    provider.respond = acting(lambda seen: Say("QUALITY 0", cached_tokens=100))
    configure(project, {"gpt-99": {"input": 1000, "output": 1000, "cacheRead": 100}})
    assert "is paused" in project.run(project.skill(tasks=1), *NEW, "--max-cost", 1).stderr
    configure(project, {})
    assert project.report("resume", "--max-cost", 100)["usage"]["candidate"]["cost"] == 0.03


@pytest.mark.parametrize(
    ("prices", "named"),
    [({"mine": {"input": 1, "output": 2}}, "provider:model"), ({"gpt-99": {"input": 1}}, "output")],
)
def test_a_faulty_price_is_refused_with_its_file_and_its_fix(project, prices, named):
    configure(project, prices)
    result = project.run(project.skill())
    assert result.returncode == 2
    assert "skilleval.config.json" in result.stderr and named in result.stderr


def test_an_effort_that_the_judge_lacks_is_refused_before_any_answer_is_bought(project, provider):
    result = project.run(project.skill(), "--judge-effort", "max")
    assert (result.returncode, provider.requests) == (2, [])
    assert "--judge-effort" in result.stderr
