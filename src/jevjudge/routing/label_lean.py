"""Whether people's labels favour one version more than the judges do."""

from dataclasses import dataclass

import numpy as np

from jevjudge.routing.columns import UNANSWERED, Batch, Floats, Ints
from jevjudge.routing.evidence import Evidence, verdict_scores
from jevjudge.stats.interval import critical_value


@dataclass(frozen=True)
class Lean:
    estimate: float
    """People's score for new less the judges', on the scale of the win rate."""
    allowed_for: float
    """The part of it that a result must withstand."""


def label_lean(
    batch: Batch, evidence: Evidence, strong_verdict: Ints, label_gaps: Floats, confidence: float
) -> Lean | None:
    """`label_gaps` has each label's score less that of the judges' verdict on its row, and NaN elsewhere.

    A lean that the labels establish is allowed for at the far end of its interval. One that they only
    suggest, by more than a standard error, is allowed for as estimated.
    """
    labelled = ~np.isnan(label_gaps)
    if not labelled.any():
        return None
    gaps = label_gaps[labelled]
    _, cluster = np.unique(batch.cluster[labelled], return_inverse=True)
    # The 1 stands for a disagreement that so few labels could have missed.
    error = float(np.sqrt((np.bincount(cluster, gaps - gaps.mean()) ** 2).sum() + 1)) / len(gaps)
    lean = float(gaps.mean()) + _verdicts_less_estimate(batch, evidence, strong_verdict)
    reach = critical_value(confidence) * error
    if abs(lean) > reach:
        return Lean(lean, lean + float(np.copysign(reach, lean)))
    return Lean(lean, lean if abs(lean) > error else 0.0)


def _verdicts_less_estimate(batch: Batch, evidence: Evidence, strong_verdict: Ints) -> float:
    """Labels are set against verdicts, but the result is the estimate, which corrects the cheap ones."""
    scores = verdict_scores(batch, np.where(strong_verdict == UNANSWERED, batch.verdict, strong_verdict))
    judged = ~batch.settled & ~np.isnan(scores)
    return float((scores - evidence.value)[judged].mean()) if judged.any() else 0.0
