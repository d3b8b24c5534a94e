"""The waits that providers put in their rate-limit headers."""

import time

import pytest

from jevjudge.judges.base import Action
from tests.judges.hosted.asking import ANTHROPIC, COMPATIBLE, JEV, OPENAI, ask, ask_each, judge_at, pair

NOW = 1_800_000_000  # 2027-01-15T08:00:00Z
both_routes = pytest.mark.parametrize(
    "name", [JEV, COMPATIBLE, OPENAI, ANTHROPIC, "google:gemini-3.5-flash", "groq:m", "openrouter:a/b"]
)


def limit(unit, remaining, reset, size=1000):
    told = {"limit": size, "remaining": remaining, "reset": reset}
    return {f"X-RateLimit-{part}-{unit}".rstrip("-"): str(value) for part, value in told.items()}


def anthropic_limit(unit, remaining, reset):
    return {f"anthropic-ratelimit-{unit}-remaining": remaining, f"anthropic-ratelimit-{unit}-reset": reset}


USED_UP = [
    (limit("requests", 0, "6m0s"), 360),
    (limit("requests", 0, "20ms") | limit("tokens", 900, "1h"), 0.02),
    (limit("requests", 5, "23h") | limit("tokens", 0, "1m7.5s"), 67.5),
    (limit("requests", 0, "2s") | limit("tokens", 0, "9s"), 9),
    (limit("tokens-minute", 0, "11.25") | limit("requests-day", 7, "30000"), 11.25),
    (limit("", 0, NOW + 30), 30),
    (limit("", 0, NOW * 1000 + 1500), 1.5),
    (anthropic_limit("output-tokens", "0", "2027-01-15T08:00:42Z"), 42),
    (anthropic_limit("requests", "0", "2027-01-15T09:00:07+01:00"), 7),
]
SAY_NOTHING = [
    {},
    limit("requests", 999, "6m0s") | limit("tokens", 990, "1s"),
    limit("tokens", -1, 0, size=-1),
    limit("", 0, NOW - 5),
    *(limit("requests", 0, nonsense) for nonsense in ("", "soon", "nan", "-3", "5s!")),
]


@pytest.fixture(autouse=True)
def _still_clock(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: NOW)


@both_routes
def test_a_429_waits_for_the_limit_that_is_used_up(server, name):
    cases = [
        *USED_UP,
        *((headers, None) for headers in SAY_NOTHING),
        (limit("requests", 800, "5h") | limit("tokens", 12, "8s"), 8),
        ({"x-rate-limit-reset-tokens": "55", "x-ratelimit-remaining-requests": "3"}, 55),
        (limit("requests", 0, "6m0s") | {"Retry-After": "3"}, 3),
    ]
    server.script = [(429, {"error": {"message": "Slow down."}}, headers) for headers, _ in cases]
    failures = ask_each(judge_at(server, name), [pair()] * len(cases))
    assert {failure.action for failure in failures} == {Action.THROTTLE}
    assert [failure.retry_after for failure in failures] == [wait for _, wait in cases]


@both_routes
def test_an_answer_that_uses_up_a_limit_says_when_it_reopens(server, name):
    for headers, wait in [*USED_UP, (limit("tokens", 12, "8s"), None), *((h, None) for h in SAY_NOTHING)]:
        server.headers = headers
        assert ask(judge_at(server, name)).reopens_in == wait


@pytest.mark.parametrize("name", [JEV, "openrouter:a/b"])
def test_openrouter_quotes_its_headers_in_the_error(server, name):
    metadata = {"headers": limit("", 0, NOW * 1000 + 20_000)}
    server.script = [(429, {"error": {"code": 429, "message": "Slow down.", "metadata": metadata}})]
    assert ask(judge_at(server, name)).retry_after == 20


@both_routes
def test_a_reset_is_told_from_a_wait_that_the_provider_asks_for(server, name):
    refusal, used_up = {"error": {"message": "Slow down."}}, limit("requests", 0, "30s")
    server.script = [(429, refusal, used_up), (429, refusal, used_up | {"Retry-After": "3"})]
    failures = [ask(judge_at(server, name)) for _ in range(2)]
    assert [(each.retry_after, each.wait_is_reset) for each in failures] == [(30, True), (3, False)]
