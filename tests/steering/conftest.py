from tests.support.every_runner import arm, measure, runner

__all__ = ["arm", "measure", "runner"]
