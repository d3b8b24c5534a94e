"""No cache write is paid for that cannot be read, and every write is counted."""

import pytest

from jevjudge.core.request import Question, Request
from tests.judges.hosted.asking import ANTHROPIC, DECIDING, OPENAI, ask_each, call, judge_at, pair, run
from tests.support.providers_cache import PromptCache

LONG = "Some words of a long text. " * 300
ITEMS = [pair(prompt=f"{n}. {LONG}") for n in range(4)]
GATEWAYS = ["azure:gpt-6-astra", "litellm:gpt-6-astra", "openai-compatible:gpt-6-astra"]


@pytest.fixture(autouse=True)
def cache(server):
    server.cache = PromptCache()
    return server.cache


def under(rubric, number):
    return Request(f"Item {number}", (Question("choice", rubric, {"good": None, "bad": None}),))


@pytest.mark.parametrize(
    "name", [OPENAI, "openai-chat:gpt-5.6-sol", DECIDING[1], "openrouter:openai/gpt-6-astra", *GATEWAYS]
)
def test_an_item_is_never_written(server, cache, name):
    judge = judge_at(server, name)
    ask_each(judge, ITEMS)
    assert (sum(server.answered.values()), cache.written) == (len(ITEMS), 0)
    assert b"cache" not in judge.encode(ITEMS[0])


@pytest.mark.parametrize("name", ["azure:judge", "litellm:judge", "openai-compatible:judge"])
def test_a_model_behind_another_name_writes_only_its_first_item(server, name):
    ask_each(judge_at(server, name), ITEMS)
    assert ["prompt_cache_options" in seen.json for seen in server.log] == [False, True, True, True]


@pytest.mark.parametrize("name", ["openai:gpt-5.5", "azure:gpt-35-turbo", "openai-compatible:gpt-oss-120b"])
def test_an_older_model_is_sent_no_cache_option(server, name):
    server.cache = None
    ask_each(judge_at(server, name), ITEMS)
    assert not any(b"prompt_cache" in seen.body for seen in server.log)


@pytest.mark.parametrize("name", [OPENAI, "openai-chat:gpt-6-astra", ANTHROPIC])
def test_a_rubric_is_written_only_when_it_comes_again(server, cache, name):
    ask_each(judge_at(server, name), [under(f"{n}. {LONG}", n) for n in range(3)])
    assert cache.written == 0
    server.bill.clear()
    replies = ask_each(judge_at(server, name), [under(LONG, n) for n in range(5)])
    assert cache.read == 3 * cache.written > 0
    assert sum(reply.cost for reply in replies) == pytest.approx(sum(server.bill.values()))


@pytest.mark.parametrize("name", [OPENAI, ANTHROPIC])
def test_a_batch_writes_its_rubric_and_nothing_else(server, cache, name):
    server.batch_polls = 0
    judge = judge_at(server, name, tier="batch")
    batch_id = run(judge, judge.submit({f"{n:x}": call(judge, under(LONG, n)) for n in range(5)}))
    assert len(run(judge, judge.collect(batch_id))) == 5
    assert cache.read == 3 * cache.written > 0


@pytest.mark.parametrize(
    ("name", "price"),
    [
        (DECIDING[1], None),
        (DECIDING[1], (0.1, 0)),
        (OPENAI, (10, 50)),
        *((name, (10, 50)) for name in GATEWAYS),
    ],
)
def test_writes_are_counted_where_a_gateway_refuses_the_option(server, cache, name, price):
    server.unsupported, server.bytes_per_token = ("prompt_cache_options",), 1
    judge = judge_at(server, name, price=price, max_tokens=60)
    replies = ask_each(judge, ITEMS)
    assert cache.written > 0
    assert sum(reply.cost for reply in replies) == pytest.approx(sum(server.bill.values()))
    assert replies[0].cost <= judge.worst_cost(call(judge, ITEMS[0]))
    assert len(server.log) == len(ITEMS) + 1
