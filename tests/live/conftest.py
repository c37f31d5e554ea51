import os

import pytest

from evals.providers.errors import FatalError
from evals.providers.registry import PROVIDERS, check_ready

MODELS_VARIABLE = "SKILLEVAL_LIVE_MODELS"
CHEAPER_MODELS = {
    "anthropic": "claude-haiku-4-5",
    "bedrock": "global.anthropic.claude-haiku-4-5-20251001-v1:0",
    "openai": "gpt-6-luna",
}


def pytest_generate_tests(metafunc):
    named = os.environ.get(MODELS_VARIABLE, "").replace(",", " ").split()
    hosted = [row for row in PROVIDERS.values() if not row.free]
    metafunc.parametrize("model", named or [_usual_model(row) for row in hosted])


def _usual_model(row):
    name = CHEAPER_MODELS.get(row.name, row.default_model)
    if not (name and row.has_key()):
        reason = f"{row.name} has no {'key' if name else 'usual model'}"
        skip = pytest.mark.skip(reason=f"{reason}; {MODELS_VARIABLE} can name a model on it")
        return pytest.param(None, marks=skip, id=row.name)
    return f"{row.name}:{name}"


@pytest.fixture(autouse=True)
def _no_real_keys(request, model):
    """This replaces the fixture that clears the keys, so it must not run without consent."""
    if not request.config.getoption("live"):
        pytest.skip("This spends money. Run it with `make test-live`.")
    try:
        check_ready(model)
    except FatalError as error:
        pytest.fail(str(error), pytrace=False)
