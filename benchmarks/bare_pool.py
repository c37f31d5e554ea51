"""The yardstick of benchmarks.speed: a thread pool that makes SDK calls and keeps nothing."""

import sys
from concurrent.futures import ThreadPoolExecutor

import openai

from judges import pairwise
from judges.tasks import Task, Turn

calls, concurrency = map(int, sys.argv[1:])
client = openai.OpenAI(max_retries=0)
task = Task(id="t", turns=(Turn(role="user", content="Question?"),))
question = pairwise.question(task, "QUALITY 0", "QUALITY 2")
schema = {"name": "reply", "schema": question.reply_schema, "strict": True}
ANSWER = ("You are a helpful assistant.", task.prompt, {})
JUDGEMENT = (
    question.instructions,
    question.material,
    {"response_format": {"type": "json_schema", "json_schema": schema}},
)


def call(number: int) -> None:
    system, text, more = JUDGEMENT if number % 2 else ANSWER
    messages = [{"role": "system", "content": system}, {"role": "user", "content": text}]
    client.chat.completions.create(model="gpt-6-luna", messages=messages, **more)


with ThreadPoolExecutor(concurrency) as pool:
    list(pool.map(call, range(calls)))
