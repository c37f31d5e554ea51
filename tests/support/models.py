"""The models that tests ask the loopback provider for."""

# The quickest SDK to import.
MODELS = {"model": "gpt-6-luna", "judge_model": "gpt-6.1-terra"}
FLAGS = ("--model", MODELS["model"], "--judge-model", MODELS["judge_model"])
