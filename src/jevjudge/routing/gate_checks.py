"""A gate's result, and the checks that a pass must also withstand."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import bdtr

from jevjudge.routing.columns import Batch, Ints, Mask
from jevjudge.routing.evidence import EVEN, Evidence
from jevjudge.routing.gates import Findings, GateResult, judge_gate
from jevjudge.routing.groups import Groups
from jevjudge.routing.position import PositionBias
from jevjudge.stats.interval import Clustering

MOST_SUSPECT = 0.2
"""Past this share of suspect answers, a file is more likely broken than a version's work."""
_GROUPS_TRIED = 20
_FEW_PROMPTS = 50


@dataclass(frozen=True)
class Suspect:
    """The rows with a blank answer from old, an error message, or one text given to many prompts."""

    rows: Mask
    counts_as_loss: Mask
    errors: Mask


@dataclass(frozen=True)
class Gate:
    """One gate over one batch, which can be decided on the evidence as it is or as it might be.

    Attributes:
        margin: On the scale of the win rate or, if `paired`, of the difference.
        level: The confidence of the overall interval.
        sampled: Few strong verdicts were bought, so `regression` also asks what all of them would show.
    """

    name: str
    margin: float
    level: float
    batch: Batch
    whole: Clustering
    groups: Groups
    position: PositionBias
    paired: bool
    sampled: bool

    def result(self, evidence: Evidence) -> GateResult:
        groups, each_level = self.groups, self.groups.confidence(self.level)
        forecast = None
        if self.sampled and self.name == "regression":
            forecast = (
                evidence.tally_if_all_asked(self.whole, self.level),
                evidence.tally_if_all_asked(groups.clustering, each_level),
            )
        overall, each = evidence.tally(self.whole, self.level), evidence.tally(groups.clustering, each_level)
        findings = Findings(overall, each, groups.names, self.position, forecast)
        margin = self.margin / 2 if self.paired else self.margin
        return judge_gate(self.name, findings, margin, f"{100 * self.margin:g} points")

    def reason_not_to_pass(self, evidence: Evidence, suspect: Suspect | None) -> str | None:
        """For a gate that passes on `evidence`: why that cannot be trusted, if so."""
        if suspect is not None and suspect.rows.any():
            share = float(suspect.rows.mean())
            if share > MOST_SUSPECT:
                return (
                    f"{share:.0%} of the pairs have a blank, error or repeated answer, "
                    f"and a pass allows {MOST_SUSPECT:.0%}."
                )
            evidence = evidence.with_losses(suspect.counts_as_loss)
            if self.result(evidence).status != "pass":
                return "It would not pass if the pairs with a blank, error or repeated answer were losses."
        if not self._could_have_failed(evidence):
            return (
                "No outcome could have failed it, not even a loss wherever new could lose. Add more prompts."
            )
        if where := self._lopsided_but_too_small(evidence):
            return (
                f"New lost far more often than it won {where}, on too few prompts to fail. Add more prompts."
            )
        if group := self._group_that_lost_rows_could_fail(evidence):
            return f"New would be shown worse in {group} if the rows with no verdict and no group were its losses."
        return None

    def _could_have_failed(self, evidence: Evidence) -> bool:
        if evidence.tally(self.whole, self.level).low[0] > EVEN:
            return True
        # With a pass rate, new can lose only where old passed, so old's answers keep their scores.
        is_new = np.arange(len(self.batch)) % 2 == 1 if self.paired else np.ones(len(self.batch), bool)
        worst = replace(evidence.with_losses(is_new), swing=evidence.swing)
        return self.result(worst).status == "fail"

    def _lopsided_but_too_small(self, evidence: Evidence) -> str | None:
        """A few prompts' interval is too wide to show a loss that a sign test finds beyond doubt."""
        if self.name != "regression":
            return None
        wins, losses = self.whole.above_and_below(evidence.value, EVEN)
        if (
            self.whole.clusters[0] <= _FEW_PROMPTS
            and bdtr(wins, wins + losses, 0.5)[0] < (1 - self.level) / 2
        ):
            return "overall"
        clustering = self.groups.clustering
        wins, losses = clustering.above_and_below(evidence.value, EVEN)
        is_lopsided = bdtr(wins, wins + losses, 0.5) < (1 - self.groups.confidence(self.level)) / 2
        found = np.flatnonzero(is_lopsided & (clustering.clusters <= _FEW_PROMPTS))
        return f"in {self.groups.names[found[0]]}" if len(found) else None

    def _group_that_lost_rows_could_fail(self, evidence: Evidence) -> str | None:
        """Where only old's file names the groups, a row that it has lost could belong to any of them."""
        unplaced = (self.batch.group < 0) & self.batch.settled & (evidence.doubt > 0)
        if self.name != "regression" or not (unplaced.any() and self.batch.group_names):
            return None
        level = self.groups.confidence(self.level)
        estimates = evidence.tally(self.groups.clustering, level).estimate[: len(self.batch.group_names)]
        for group in np.argsort(estimates)[:_GROUPS_TRIED].tolist():
            members: Ints = np.where(unplaced | (self.batch.group == group), 0, -1)
            if evidence.tally(Clustering(self.batch.cluster, members), level).high_if_lost[0] < EVEN:
                return self.batch.group_names[group]
        return None
