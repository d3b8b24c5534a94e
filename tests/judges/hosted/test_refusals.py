"""What a provider refuses for one item, or for a moment, does not stop the run."""

import orjson
import pytest

from jevjudge.judges.base import Action, Reply
from tests.judges.hosted.asking import ANTHROPIC, EVERY, JEV, OPENAI, ask, ask_each, call, judge_at, pair, run
from tests.support.runs import cli

FIREWALL = (403, b"<!DOCTYPE html><title>Attention Required!</title>Sorry, you have been blocked")


def error(status, message, **metadata):
    return status, {"error": {"code": status, "message": message, "metadata": metadata}}


MODERATED = error(
    403, 'a/b requires moderation on X. Your input was flagged for "violence".', flagged_input="my key"
)


@pytest.mark.parametrize("name", EVERY)
def test_a_403_for_content_refuses_the_item_and_one_for_the_key_stops(server, name):
    for_content = [FIREWALL, MODERATED, (200, MODERATED[1]), error(403, "Request blocked by a guardrail")]
    for_key = [error(403, "Forbidden"), error(403, "Your API key was flagged as leaked"), (403, b"Forbidden")]
    server.script = for_content + for_key
    failures = ask_each(judge_at(server, name), [pair()] * 7)
    assert [failure.action for failure in failures] == [Action.REJECT] * 4 + [Action.STOP] * 3
    assert not any(failure.maybe_billed for failure in failures)


def grade(tmp_path, count, **settings):
    rows = tmp_path / "rows.jsonl"
    rows.write_bytes(b"\n".join(orjson.dumps({"prompt": f"{n}?", "response": "4"}) for n in range(count)))
    places = {"out": tmp_path / "out", "ledger": tmp_path / "ledger"}
    return cli("grade", rows, task="answer", cheap=JEV, **places, **settings)


def test_a_blocked_item_escalates(server, tmp_path):
    server.faulty_model, server.script = "jev-1.14.0", [FIREWALL]
    done = grade(tmp_path, 20, strong=OPENAI, threshold=0.5, audit=0)
    assert done.exit_code == 0, done.output
    assert server.answered == {"jev-1.14.0": 19, "gpt-6-astra": 1}


def test_a_firewall_that_blocks_everything_stops_the_run_and_names_the_key(server, tmp_path):
    server.script = [FIREWALL] * 500
    done = grade(tmp_path, 500, concurrency=4)
    assert done.exit_code == 3 and "TYPESAFE_API_KEY" in done.output and len(server.log) < 30


@pytest.mark.parametrize("name", [JEV, "openai-compatible:m", "openrouter:a/b"])
def test_credit_held_by_calls_in_flight_is_waited_for(server, name):
    held = error(
        402, "This request would exceed your available credits.", reason="in_flight_budget_exhausted"
    )
    server.script = [(*held, {"Retry-After": "120"}), error(402, "Insufficient credits.")]
    busy, spent = ask_each(judge_at(server, name), [pair()] * 2)
    assert (busy.action, busy.retry_after, spent.action) == (Action.THROTTLE, 120, Action.STOP)


def _failed_chat():
    choice = {"index": 0, "finish_reason": "error", "native_finish_reason": "schema_enforcement_failed"}
    return {
        **{"id": "1", "object": "chat.completion", "created": 1, "model": "a/b", "provider": "loopback"},
        "choices": [choice | {"message": {"role": "assistant", "content": ""}}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 50, "total_tokens": 150},
    }


OFF_SCHEMA = {
    ANTHROPIC: {
        **{"id": "1", "type": "message", "role": "assistant", "model": "claude-opus-5-6"},
        "content": [{"type": "text", "text": "{"}],
        "stop_reason": "schema_enforcement_failed",
        "usage": {"input_tokens": 100, "output_tokens": 50},
    },
    "google:gemini-3.5-flash": {
        "candidates": [{"finishReason": "MALFORMED_RESPONSE"}],
        "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 50, "totalTokenCount": 150},
    },
    "openrouter:a/b": _failed_chat(),
    "openai-compatible:m": _failed_chat(),
}


@pytest.mark.parametrize("name", OFF_SCHEMA)
def test_output_that_misses_the_schema_is_an_invalid_reply_with_its_cost(server, name):
    server.script = [(200, OFF_SCHEMA[name])]
    judge = judge_at(server, name, price=(1, 2))
    reply = ask(judge)
    assert isinstance(reply, Reply)
    assert reply.cost == pytest.approx(200e-6)
    assert judge.decode(pair(), reply.body)[0].cause == "schema not met"


@pytest.mark.parametrize("name", [OPENAI, ANTHROPIC])
@pytest.mark.parametrize("line_break", "\u2028\u2029\x85\x0b\x0c\x1c\r")
def test_an_unfinished_batch_is_collected_whatever_its_items_hold(server, name, line_break):
    server.batch_polls, server.version = 99, f"odd{line_break}name"
    judge = judge_at(server, name, tier="batch")
    calls = {f"{n:x}": call(judge, pair(prompt=f"{n}\\{line_break}é")) for n in range(4)}
    batch_id = run(judge, judge.submit(calls))
    run(judge, judge.cancel(batch_id))
    results = run(judge, judge.collect(batch_id))
    assert isinstance(results, dict)
    assert [isinstance(results[key], Reply) for key in calls] == [True, True, False, False]
    assert results["0"].version == server.version
