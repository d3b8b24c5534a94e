"""Servers that bill reasoning outside `max_tokens`."""

import random

import pytest

import jevjudge
from tests.support import providers
from tests.support.runs import FAST, REAL, decided, versions

ASTRA = "gpt-6-astra"


@pytest.fixture
def hides(loopback, monkeypatch):
    """Takes a function from the number of a generative call to its hidden tokens."""
    monkeypatch.setattr("jevjudge.engine.tiers._FIRST_POLL", 0.01)
    usual = providers._Turn.charge

    def set_up(tokens):
        def charge(turn, overhead, most_output):
            if turn.model != ASTRA:
                return usual(turn, overhead, most_output)
            loopback.output_tokens = 60 + tokens(loopback.answered[ASTRA])
            return usual(turn, overhead, loopback.output_tokens)

        monkeypatch.setattr(providers._Turn, "charge", charge)

    return set_up


def bill(server):
    return sum(server.bill.values())


PATTERNS = {
    "always": lambda _: 20_000,
    "far more": lambda _: 70_000,
    "only later": lambda number: 20_000 * (number >= 50),
    "varying": lambda number: random.Random(number).randrange(25_000),
}


@pytest.mark.parametrize("tier", ["live", "flex", "batch"])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_the_cap_holds_across_resumes(loopback, hides, pattern, tier):
    hides(PATTERNS[pattern])
    for _ in range(2):
        result = jevjudge.compare(*versions(150), tolerance=0, max_cost=10, strong_tier=tier, **REAL)
        assert 3 < bill(loopback) <= 10
        assert result.exit_code == 3 and "more than the request's limits allow" in result.summary["stopped"]


def test_what_one_run_learns_holds_the_cap_and_the_dry_run_of_the_next(loopback, hides):
    hides(PATTERNS["always"])
    jevjudge.compare(*versions(1), tolerance=0, **REAL)
    loopback.bill.clear()
    jevjudge.compare(*versions(5, seed=1), tolerance=0, max_cost=0.5, **REAL)
    assert bill(loopback) <= 0.5
    assert jevjudge.compare(*versions(5, seed=2), dry_run=True, **REAL).summary["cost_usd"]["worst"] > 5


def test_cascades_that_share_a_cap_share_what_they_learn(loopback, hides):
    hides(PATTERNS["always"])
    rows, options = versions(4)[0], {"task": "answer", "cheap": REAL["strong"], "max_cost": 2.9}
    with jevjudge.Cascade(**options) as one, jevjudge.Cascade(**options) as other:
        for cascade, row in zip((one, one, other, other), rows, strict=True):
            cascade.judge(row)
    assert 1 < bill(loopback) <= 2.9


@pytest.mark.parametrize(
    ("pattern", "tier"), [("always", "live"), ("only later", "live"), ("always", "batch")]
)
def test_a_budget_holds_and_still_gives_its_result(loopback, hides, pattern, tier):
    hides(PATTERNS[pattern])
    options = {"budget": 20, "strong_tier": tier, "cheap": FAST["cheap"], "strong": REAL["strong"]}
    result = jevjudge.compare(*versions(300), **options)
    spent = bill(loopback)
    assert 15 < spent <= 20
    assert result.complete and result.win_rate is not None
    again = jevjudge.compare(*versions(300), **options)
    assert (decided(again.verdicts), again.win_rate) == (decided(result.verdicts), result.win_rate)
    assert bill(loopback) == spent
