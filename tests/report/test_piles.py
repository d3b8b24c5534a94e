import numpy as np
import pytest

from jevjudge.outputs.report.piles import Piles


def answer(confidence, differs, chance, asked, **more):
    strong = {"verdict": "B" if differs else "A"} if asked else None
    route = "escalated" if asked else "accepted"
    return {
        "cheap": {"verdict": "A", "confidence": confidence},
        "strong": strong,
        "chance": chance,
        "route": route,
    } | more


def piled(answers):
    piles = Piles()
    for one in answers:
        piles.add(one)
    return piles


@pytest.mark.parametrize("doubtful_chance", [1, 0.6])
def test_a_pile_is_estimated_without_the_bias_of_who_was_asked(doubtful_chance):
    rng = np.random.default_rng(1)
    doubtful = rng.random(600) < 0.2
    differs = rng.random(600) < np.where(doubtful, 0.4, 0.03)
    chance = np.where(doubtful, doubtful_chance, 0.1)
    shares, plain = [], []
    for _ in range(300):
        asked = rng.random(600) < chance
        tally = piled(
            map(answer, [0.92] * 600, differs.tolist(), chance.tolist(), asked.tolist(), strict=True)
        ).between(0.9)
        shares.append(tally.differences(tally.items))
        plain.append(tally.differing / tally.checked)
    truth = differs.mean()
    assert np.mean(plain) > 2 * truth
    assert np.mean([share.estimate for share in shares]) == pytest.approx(truth, abs=0.005)
    assert np.mean([share.low <= truth <= share.high for share in shares]) >= 0.93
    assert np.mean([share.high - share.low for share in shares]) < 0.15


def test_the_interval_holds_when_nearly_everything_was_checked():
    rng, covered = np.random.default_rng(2), []
    differs = np.arange(200) < 10
    for _ in range(300):
        asked = rng.random(200) < 0.9
        share = (
            piled(map(answer, [0.7] * 200, differs.tolist(), [0.9] * 200, asked.tolist(), strict=True))
            .between(0)
            .differences(200)
        )
        covered.append(share.low <= 0.05 <= share.high)
    assert np.mean(covered) >= 0.93


def test_a_fully_checked_pile_is_a_count():
    tally = piled(answer(0.65, i < 3, 1, True) for i in range(10)).between(0)
    assert tally.differences(10) == (0.3, 0.3, 0.3)


def test_a_clean_audit_does_not_prove_a_clean_pile():
    tally = piled(answer(1.0, False, 0.1, i < 10) for i in range(100)).between(1)
    assert tally.differences(100).estimate == 0
    assert tally.differences(100).high > 0.2


@pytest.mark.parametrize("chance", [0, None, 0.01])
def test_items_that_no_draw_speaks_for_give_no_estimate(chance):
    piles = piled([answer(0.92, False, 1, True), *(answer(0.92, False, chance, False) for _ in range(9))])
    assert piles.between(0).differences(10) == (None, 0, 0.9)


def test_a_threshold_sends_up_what_is_below_it_and_what_is_forced():
    rows = [answer(0.9, True, 1, True), answer(0.89, True, 1, True), answer(0.99, True, 1, True, forced=True)]
    rows += [answer(0.95, False, 1, True), answer(0.95, False, 1, True, route="identical")]
    trades = {trade.threshold: (trade.escalated, trade.differing.estimate) for trade in piled(rows).trades()}
    assert trades == {0.85: (0.25, 0.5), 0.9: (0.5, 0.25), 0.95: (0.75, 0)}


def test_an_unanswered_request_is_not_a_difference():
    waiting = answer(0.7, False, None, False, route="pending") | {"strong": {"verdict": None}}
    tally = piled([waiting]).between(0)
    assert (tally.checked, tally.differing) == (0, 0)
