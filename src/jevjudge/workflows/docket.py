"""One rubric's work in a run: its table, its judges, and what has been decided so far."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from jevjudge.core.errors import UsageError
from jevjudge.core.settings import Settings
from jevjudge.routing.columns import NO_VERDICT, UNANSWERED, Batch, Floats, Ints, Mask, Routed, Strong
from jevjudge.workflows.inquiry import Inquiry, every_order, one_order
from jevjudge.workflows.opinions import Opinions
from jevjudge.workflows.panel import Panel
from jevjudge.workflows.plan import Plan, batch_salt
from jevjudge.workflows.suspect_answers import SuspectAnswers
from jevjudge.workflows.table import FORFEIT, IDENTICAL, UNJUDGEABLE, Table

if TYPE_CHECKING:
    from jevjudge.judges.base import Judge
    from jevjudge.judges.local.embedded import Accuracy

ROUTES = ("identical", "forfeit", "accepted", "audited", "escalated", "failed", "pending")
"""A row graded in two halves takes the later of their routes."""
WORKED_OUT_GROUPS = frozenset({"worked-out", "math", "maths", "code", "coding", "logic", "reasoning"})
"""Under --always-strong, these also catch rows with no group whose verdict must be worked out."""
_PAIR_SCORES = (0.0, 1.0, 0.5)
_UNITS_SAMPLED = 200


class Docket:
    """The state that the cascade loop fills in, and the verdicts and routes that follow from it."""

    def __init__(self, table: Table, panel: Panel, settings: Settings, *, comparing: bool) -> None:
        self.table = table
        self.panel = panel
        self.comparing = comparing
        self.suspect: SuspectAnswers | None = None
        self.salt = batch_salt(table, panel, settings.seed)
        self.plan = Plan(self.salt, np.zeros(len(table), bool))
        always = {name.casefold() for name in settings.always_strong}
        named = [number for number, name in enumerate(table.group_names) if name.casefold() in always]
        self.skips_cheap = np.isin(table.group, named) if named else np.zeros(len(table), bool)
        self.escalates_worked_out = not always.isdisjoint(WORKED_OUT_GROUPS)
        self.cheap_orders = every_order(panel.cheap, table, ~table.settled & ~self.skips_cheap)
        self.strong_orders = (
            one_order(panel.strong, table, settings.seed, comparing=comparing) if panel.strong else None
        )
        self.scout: int | None = None
        self.human: Ints = np.full(len(table), UNANSWERED, np.int16)
        """Label numbers from --labels; NO_VERDICT where a person could not tell."""
        self.queued = np.zeros(len(table), bool)
        """The units whose label one of our queues asked for: no random sample."""
        self.batch: Batch | None = None
        self.reset_cheap()
        self.reset_strong()

    def reset_cheap(self) -> None:
        self.cheap = Opinions(self.table)

    def reset_strong(self) -> None:
        self.strong = Opinions(self.table)
        self.asked = np.zeros(len(self.table), bool)
        """The units that the rule has asked for."""
        self.audits = np.zeros(len(self.table), bool)
        self.routed: Routed | None = None
        self.rest_stands = False
        """The verdicts of the units not asked for stand, whatever the strong judge has still to say."""

    @cached_property
    def accuracies(self) -> dict[Judge, Accuracy]:
        """For each embedded model among the judges, its measured accuracy on rows like these."""
        table, local = self.table, [judge for judge in self.panel.judges if judge.spec.provider == "local"]
        units = np.flatnonzero(~table.settled)
        if not (local and len(units)):
            return {}
        units = units[np.argsort(table.key[units])[:_UNITS_SAMPLED]]
        sample = [table.rubric.select(table.item(unit).state) for unit in units.tolist()]
        return {
            judge: found for judge in local if (found := self.panel.accuracy(judge, table.rubric, sample))
        }

    @property
    def strong_inquiry(self) -> Inquiry | None:
        if self.panel.strong is None or self.strong_orders is None:
            return None
        return Inquiry(self.panel.strong, [self.strong], self.strong_orders)

    def cheap_awaited(self) -> Mask:
        return (self.cheap_orders.wanted & (self.cheap.verdict == UNANSWERED)).any(axis=1)

    def strong_columns(self) -> Strong:
        """The answers to what the rule has asked for, and no others."""
        verdict = self.human if self.panel.human else self.strong.verdict.max(axis=1)
        verdict = np.where(self.asked, verdict, UNANSWERED).astype(np.int16)
        shown_first = np.full(len(verdict), np.nan)
        if self.strong_orders and self.table.rubric.is_pairwise:
            decisive = ((verdict == 0) | (verdict == 1)) & ~self.strong_orders.unordered
            shown_first[decisive] = (verdict == self.strong_orders.wanted[:, 1])[decisive]
        return Strong(verdict, np.where(self.asked, self.strong.unit_cost(), np.nan), shown_first)

    def unit_cost(self) -> Floats:
        """What each unit's answers cost, whichever run paid. NaN where a price is unknown."""
        costs = [np.where(each.verdict == UNANSWERED, 0.0, each.cost) for each in (self.cheap, self.strong)]
        return (costs[0] + costs[1]).sum(axis=1)

    def make_batch(self, plan: Plan) -> Batch:
        """The routing rules' view. A unit that the cheap judge has still to answer counts as having no verdict."""
        table, cheap, awaited = self.table, self.cheap.combined(), self.cheap_awaited()
        heard = ~np.isnan(self.cheap.worked_out)
        with np.errstate(invalid="ignore"):
            worked_out = np.nansum(self.cheap.worked_out, axis=1, dtype=np.float64) / heard.sum(axis=1)
        settled = table.settled | awaited
        forced = (cheap.verdict < 0) | cheap.orders_conflict
        if self.panel.escalates:
            forced |= np.isnan(cheap.confidence)
        if self.escalates_worked_out:
            forced |= (table.group < 0) & (worked_out >= 0.5)
        batch = Batch(
            salt=plan.salt,
            key=table.key,
            content=table.content,
            verdict=np.maximum(cheap.verdict, NO_VERDICT),
            probabilities=cheap.probabilities,
            confidence=cheap.confidence,
            order_gap=cheap.order_gap,
            worked_out=worked_out,
            lengths=table.lengths.astype(np.float64),
            group=table.group,
            group_names=table.group_names,
            cluster=table.cluster,
            forced=forced & ~settled,
            known=plan.known & ~settled,
            settled=settled,
            lessons=plan.lessons,
        )
        if not self.comparing:
            return batch
        scores = self._scores()
        settled_score = pick(scores, table.settled_verdict)
        settled_score[table.settled_as == IDENTICAL] = 0.5
        return replace(batch, scores=scores, settled_score=settled_score)

    def worths(self) -> Floats:
        """What each label adds to a pass rate."""
        worths = [self.table.rubric.worth(label) for label in self.table.labels]
        if None in worths:
            name = self.table.rubric.name
            raise UsageError(f"rubric {name!r} does not say which labels pass; add `passing = [...]` to it")
        return np.array(worths)

    def _scores(self) -> Floats:
        table = self.table
        if not table.paired:
            return np.broadcast_to(np.array(_PAIR_SCORES), (len(table), 3))
        worths = self.worths()
        scores = np.tile(np.stack([1 - worths, worths]), (len(table) // 2, 1))
        scores[np.repeat(table.settled_as[1::2] == IDENTICAL, 2)] = 0.5
        return scores

    def outcome(self) -> tuple[Ints, Ints]:
        """Each unit's label number (negative without a verdict) and its index in ROUTES, before human labels."""
        table, strong = self.table, self.strong_columns().verdict
        cheap = np.full(len(table), NO_VERDICT) if self.batch is None else self.batch.verdict
        stands = ~self.asked & ~self.cheap_awaited() & (self.routed is not None or self.rest_stands)
        verdict = np.select(
            [table.settled, self.asked, stands], [table.settled_verdict, strong, cheap], UNANSWERED
        )
        audited = self.audits if self.routed is None else self.routed.audited
        route_by_condition = {
            "identical": table.settled_as == IDENTICAL,
            "forfeit": table.settled_as == FORFEIT,
            "failed": (table.settled_as == UNJUDGEABLE) | (verdict == NO_VERDICT),
            "pending": verdict == UNANSWERED,
            "accepted": ~self.asked,
            "audited": audited,
        }
        route = np.select(
            list(route_by_condition.values()),
            list(map(ROUTES.index, route_by_condition)),
            ROUTES.index("escalated"),
        )
        if table.paired:
            twins = np.flatnonzero(table.settled_as == IDENTICAL)
            verdict[twins] = verdict[twins - 1]
        return verdict, route


def pick(by_label: Floats, verdict: Ints) -> Floats:
    """Each row's entry for its verdict; NaN where it has none."""
    return np.where(verdict >= 0, by_label[np.arange(len(verdict)), np.maximum(verdict, 0)], np.nan)
