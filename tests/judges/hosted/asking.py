"""Short ways to build a hosted judge and ask it something."""

import asyncio

from jevjudge.core.request import Question, Request
from jevjudge.core.rubric import built_in
from jevjudge.judges.base import Call
from jevjudge.judges.registry import build_judge, parse_spec

JEV = "typesafe:jev-1.14.0"
COMPATIBLE = "openai-compatible:some-model"
OPENAI = "openai:gpt-6-astra"
ANTHROPIC = "anthropic:claude-opus-5-6"
DECIDING = [JEV, "openai-decisions:gpt-6-luna", "google-decisions:gemini-decision-1"]
PRICED = [*DECIDING, OPENAI, "openai-chat:gpt-6-astra", ANTHROPIC, "google:gemini-3.5-flash"]
EVERY = [
    *PRICED,
    COMPATIBLE,
    "groq:openai/gpt-oss-120b",
    "openrouter:openai/gpt-6-astra",
    "vllm:m",
    "ollama:m",
]
GENERATIVE = [name for name in EVERY if name not in DECIDING]

CHOICE = Question("choice", "Is it good?", {"good": "It is good.", "bad": None})
NOUL = Question("noul", "Is it right?", {"right": "It is right.", "wrong": "It is wrong."})
SCORE = Question("score", "How good?", {"1": "Poor.", "2": "Fair.", "3": "Good."})
PAIRWISE = built_in("pairwise").question()


def pair(a="quality=0.1", b="quality=0.9", prompt="Which?"):
    return Request({"prompt": prompt, "response_a": a, "response_b": b}, (PAIRWISE,))


def judge_at(server, name, **options):
    if name.startswith(("openai-compatible", "openrouter", "litellm", "azure")):
        options.setdefault("url", server.v1)
    return build_judge(parse_spec(name, **options))


def call(judge, request):
    return Call(request, judge.encode(request))


def run(judge, work):
    async def then_close():
        try:
            return await work
        finally:
            await judge.close()

    return asyncio.run(then_close())


def ask_each(judge, requests):
    judge.check(requests)

    async def in_turn():
        return [(await judge.send([call(judge, request)]))[0] for request in requests]

    return run(judge, in_turn())


def ask(judge, request=None):
    return ask_each(judge, [request or pair()])[0]
