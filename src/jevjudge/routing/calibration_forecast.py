"""What more labels or items would save. These are forecasts: no threshold rests on them."""

import numpy as np
from scipy.special import betaincinv

from jevjudge.routing.calibration import Terms, cascades, cheapest, to_label
from jevjudge.routing.certified import walk
from jevjudge.routing.trial import UNLABELLED, Trial

_DRAWS = 41
_FEWEST_TO_TELL = 20
_QUANTILES = {"low": 0.05, "escalated": 0.5, "high": 0.95}
# Before any label, the cheap judge may be right in any share of the disagreements; a low one is likelier.
_PRIOR_RIGHT, _PRIOR_WRONG = 1, 1.5
# Labels come surest first, where the cheap judge is right most often. So those in hand speak for the rest as
# only a few would, and its share of the rest may fall to this fraction of its share so far.
_WORTH_AT_MOST, _FALLS_TO = 12, 0.4


def escalated_after_labels(
    trial: Trial, terms: Terms, costs: list[float | None], labels: int
) -> dict[str, float]:
    """The median share escalated once the next `labels` are in, and a range for at least four in five."""
    rows = to_label(trial, terms)[:labels]
    seen = trial.cheap_disputed & (trial.label != UNLABELLED)
    weight = min(1, _WORTH_AT_MOST / max(int(seen.sum()), 1))
    right, wrong = weight * np.bincount((trial.label != trial.cheap)[seen], minlength=2)
    rng = np.random.default_rng(0)
    shares = []
    evenly = (np.arange(_DRAWS) + 0.5) / _DRAWS
    falls = rng.permutation(np.linspace(_FALLS_TO, 1, _DRAWS)) if seen.any() else 1
    for chance in falls * betaincinv(_PRIOR_RIGHT + right, _PRIOR_WRONG + wrong, evenly):
        label = trial.label.copy()
        challenger = np.where(trial.cheap_disputed, trial.cheap, trial.strong[-1])[rows]
        challenger_right = (rng.random(len(rows)) < chance) & (challenger >= 0)
        label[rows] = np.where(challenger_right, challenger, trial.strong[0, rows])
        shares.append(cheapest(cascades(trial.with_labels(label), terms), costs).escalated)
    return {name: float(np.quantile(shares, quantile)) for name, quantile in _QUANTILES.items()}


def escalated_with_more_items(trial: Trial, terms: Terms, costs: list[float | None], times: int) -> float:
    """The share escalated if there were `times` as many items, just like these and labelled as far."""
    return cheapest(cascades(trial.take(np.tile(np.arange(len(trial)), times)), terms), costs).escalated


def separation(trial: Trial) -> float | None:
    """The chance that the cheap judge is surer where the yardstick agrees with it than where it does not.

    Near a half, its confidence says nothing. None with too few of either kind to tell.
    """
    steps = walk(trial, 0)
    agreed = steps.accepted - steps.disagreed
    if min(agreed[-1], steps.disagreed[-1]) < _FEWEST_TO_TELL:
        return None
    return float(np.trapezoid(agreed / agreed[-1], steps.disagreed / steps.disagreed[-1]))
