"""What the provider tests send."""

from typing import Literal

import pytest
from pydantic import BaseModel, Field

from evals.providers.messages import Message, Request, Tool

CLAUDE, GPT, GEMINI = HOSTED = (
    "anthropic:claude-haiku-4-5",
    "openai:gpt-6.1-terra",
    "gemini:gemini-3.5-flash",
)
ROWS = ("azure", "ollama", "groq", "deepseek", "opencode", "mistral", "openrouter", "compatible")
COMPATIBLE = "compatible:some-model"
every_hosted_model = pytest.mark.parametrize("model", HOSTED)

WRITE_FILE = Tool(
    name="write_file",
    description="Save a text file.",
    parameters={
        "type": "object",
        "properties": {"file_path": {"type": "string"}, "content": {"type": "string"}},
        "required": ["file_path"],
        "additionalProperties": False,
    },
)


class Verdict(BaseModel):
    rationale: str
    winner: Literal["A", "B", "tie"]
    margin: int = Field(ge=0, le=3)


class Dimension(BaseModel):
    name: str
    score: float = Field(ge=0, le=100)


class Grades(BaseModel):
    dimensions: list[Dimension]


def request(model, text="Hello", **fields):
    defaults = {
        "system": "Be brief.",
        "messages": [Message(role="user", text=text)],
        "max_tokens": 64,
    }
    return Request(model=model, **defaults | fields)
