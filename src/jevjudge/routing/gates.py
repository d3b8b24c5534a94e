"""The three gates: what each asks of the win rate's interval."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from jevjudge.routing.evidence import EVEN, Tally
from jevjudge.routing.position import PositionBias

MOST_UNRESOLVED = 0.05
_NAMED_GROUPS = 3
_MOSTLY = 0.5

type Status = Literal["pass", "fail", "undecided"]


@dataclass(frozen=True)
class GateResult:
    name: str
    status: Status
    why: str


@dataclass(frozen=True)
class Findings:
    """What a gate is decided on."""

    overall: Tally
    groups: Tally
    group_names: tuple[str, ...]
    position: PositionBias
    if_all_asked: tuple[Tally, Tally] | None = None
    """Where few strong verdicts were bought: a forecast of `overall` and `groups` with all of them."""


def bar_for(gate: str | None, margin: float) -> float:
    """The win rate that the gate's question is about."""
    return EVEN - margin if gate == "no-worse" else EVEN


def judge_gate(gate: str, findings: Findings, margin: float, allowance: str) -> GateResult:
    """Decide a gate. `margin` is on the win rate's scale, and `allowance` is that margin in words."""
    if findings.position.stuck:
        why = "The judge chose by the order of the answers nearly every time, so nothing is shown."
        return GateResult(gate, "undecided", why)
    if gate == "regression":
        status, why = _regression(findings)
    else:
        status, why = _better(findings) if gate == "better" else _no_worse(findings, margin, allowance)
    unresolved = float(findings.overall.unresolved_share[0])
    if status != "fail" and unresolved > MOST_UNRESOLVED + 1e-9:
        status, share = "undecided", min(unresolved, 1)
        why = f"About {share:.1%} of the pairs have no verdict, and a pass allows {MOST_UNRESOLVED:.0%}."
    return GateResult(gate, status, why)


def _better(findings: Findings) -> tuple[Status, str]:
    if findings.overall.low[0] > EVEN:
        return "pass", "The interval shows that new is better."
    if findings.overall.high[0] < EVEN:
        return "fail", "The interval shows that new is worse."
    return "undecided", "The interval shows neither that new is better nor that it is worse."


def _no_worse(findings: Findings, margin: float, allowance: str) -> tuple[Status, str]:
    low, bar = float(findings.overall.low[0]), bar_for("no-worse", margin)
    if findings.position.undone(low) > bar:
        return "pass", f"The interval shows that new is no more than {allowance} worse."
    if low > bar:
        return "undecided", f"The judge's position bias could be hiding a loss of more than {allowance}."
    if findings.overall.high[0] < bar:
        return "fail", f"The interval shows that new is more than {allowance} worse."
    return "undecided", f"The interval neither shows nor rules out a loss of more than {allowance}."


def _regression(findings: Findings) -> tuple[Status, str]:
    """Each lower tail gets half of the error rate: one half overall, one half shared among the groups."""
    overall, groups = findings.overall, findings.groups
    if where := _where(findings, overall.high[0] < EVEN, np.flatnonzero(groups.high < EVEN).tolist()):
        return "fail", f"New is shown to be worse {where}."
    at_risk = np.flatnonzero(groups.high_if_lost < EVEN).tolist()
    if where := _where(findings, overall.high_if_lost[0] < EVEN, at_risk):
        return "undecided", f"New would be shown worse {where} if the pairs with no verdict were losses."
    if findings.if_all_asked:
        whole, each = findings.if_all_asked
        if where := _where(findings, whole.high[0] < EVEN, np.flatnonzero(each.high < EVEN).tolist()):
            return (
                "undecided",
                f"New looks worse {where}, but too few strong verdicts were bought to show it.",
            )
    erased, loss = findings.position.erased, EVEN - overall.estimate[0]
    if erased > _MOSTLY and loss > (1 - erased) * (overall.high[0] - overall.estimate[0]):
        return "undecided", "Position decided most verdicts, and without that pull new might be shown worse."
    return "pass", "New is not shown to be worse" + (", overall or in any group." if groups.low.size else ".")


def _where(findings: Findings, overall: bool, groups: list[int]) -> str:
    names = ", ".join(findings.group_names[group] for group in groups[:_NAMED_GROUPS])
    if len(groups) > _NAMED_GROUPS:
        names += f" and {len(groups) - _NAMED_GROUPS:,} more"
    return " and ".join(["overall"] * bool(overall) + [f"in {names}"] * bool(groups))
