import pytest

from evals.formats.files.bundle import Bundle
from evals.kinds.comparison.planning.request import read_comparison
from evals.models import Policy
from tests.support import planted
from tests.support.fake_provider import Say
from tests.support.harbor import harbor_task
from tests.support.models import MODELS
from tests.support.runs import evaluate


@pytest.fixture
def server(transactional_db, containers, provider):
    """The tests' worker is a server's, so it needs an administrator's leave."""
    allowed = ("hidden_tests", "clients", "images", "builds")
    Policy(pk=1, **{f"allows_{each}": True for each in allowed}).save()


@pytest.fixture
def doing(provider):
    """Have the model make these calls, with the quality of its skill filled in, and then end."""

    def script(*calls):
        def answer(seen):
            if seen.turn:
                return "Done."
            quality = str(sum(planted.qualities(seen.system)))
            named = [("run_command", {"command": c}) if isinstance(c, str) else c for c in calls]
            filled = [
                (name, {key: text.replace("QUALITY", quality) for key, text in arguments.items()})
                for name, arguments in named
            ]
            return Say("", tool_calls=filled)

        provider.respond = planted.acting(answer, lambda seen: planted.verdict("tie", 0))

    return script


@pytest.fixture
def run_harbor(server):
    def run(files=None, **options):
        uploads = [(path, text.encode()) for path, text in (files or harbor_task()).items()]
        judge = {} if "judge_model" in options else {"judge_provider": None}
        comparison = read_comparison(Bundle.from_uploads(uploads))
        return evaluate(comparison, **{"model": MODELS["model"]} | judge | options)

    return run
