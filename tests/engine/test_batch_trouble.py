"""Batches that the provider loses, and queues that are too small for them."""

import pytest

import jevjudge
from jevjudge.judges.base import Action, Failure
from tests.support.runs import FAST, REAL, versions

ASTRA = "gpt-6-astra"
BATCH = {"tolerance": 0, "strong_tier": "batch"}


@pytest.fixture(autouse=True)
def _quick_polls(monkeypatch):
    monkeypatch.setattr("jevjudge.engine.tiers._FIRST_POLL", 0.01)


def pending():
    return sum(judge["pending"] for judge in jevjudge.ledger_contents()["judges"])


def leave_a_batch_open(loopback, monkeypatch, **options):
    async def key_refused(*_):
        return Failure(Action.STOP, "key refused")

    with monkeypatch.context() as patch:
        patch.setattr("jevjudge.judges.generative.batch.BatchSdkJudge.collect", key_refused)
        assert jevjudge.compare(*versions(12), **BATCH, **options).exit_code == 3
    assert pending() == 12
    return loopback.batches.all["batch_0"]


@pytest.mark.parametrize("strong", [REAL["strong"], "anthropic:claude-opus-5-6"])
@pytest.mark.parametrize("resumed_on", ["batch", "live"])
@pytest.mark.parametrize("gone", ["batch", "results"])
def test_what_a_lost_batch_held_is_asked_again(loopback, monkeypatch, strong, resumed_on, gone):
    judges = {"cheap": FAST["cheap"], "strong": strong}
    batch = leave_a_batch_open(loopback, monkeypatch, **judges)
    if gone == "batch":
        loopback.batches.lost.add(batch.id)
    else:
        batch.results = {}
    result = jevjudge.compare(*versions(12), tolerance=0, strong_tier=resumed_on, **judges)
    assert result.complete and not pending()
    assert loopback.answered[strong.partition(":")[2]] == 12
    assert result.summary["cost_usd"]["unconfirmed"] > 0


def test_a_provider_that_loses_every_batch_is_not_paid_again_and_again(loopback):
    loopback.batches.lost = {f"batch_{number}" for number in range(100)}
    result = jevjudge.compare(*versions(12), **BATCH, **REAL)
    assert "lost the same requests twice" in result.summary["stopped"]
    assert len(loopback.batches.all) == 2 and not pending()


@pytest.mark.parametrize("at_once", [False, True])
def test_a_batch_too_large_for_the_queue_goes_in_smaller_ones(loopback, at_once):
    loopback.batches.queue_limit, loopback.batches.refuses_at_once = 25, at_once
    result = jevjudge.compare(*versions(150), patience=5, **BATCH, **REAL)
    assert result.complete and loopback.answered[ASTRA] == 150 and not loopback.received[ASTRA]
    assert len(loopback.batches.refused_sizes) <= 4 and len(loopback.batches.all) <= 15
    assert result.summary["cost_usd"]["unconfirmed"] == 0


def test_a_queue_that_others_fill_is_waited_for_and_then_used_in_full(loopback):
    class ClearsInTime(list):
        def append(self, size):
            super().append(size)
            loopback.batches.queued_by_others = 100 if self.count(1) < 3 else 0

    batches = loopback.batches
    batches.queue_limit, batches.queued_by_others, batches.refused_sizes = 100, 100, ClearsInTime()
    assert jevjudge.compare(*versions(100), **BATCH, **REAL).complete
    assert sum(not batch.error for batch in batches.all.values()) <= 10


def test_a_queue_that_stays_full_stops_the_run_and_is_named(loopback):
    loopback.batch_error = "token_limit_exceeded"
    result = jevjudge.compare(*versions(8), patience=0.2, **BATCH, **REAL)
    assert "batch API: batch queue full" in result.summary["stopped"] and not pending()
