"""What a call can really cost, where a server bills more than the request's limits allow."""

from jevjudge.judges.base import Judge
from jevjudge.judges.generative.judge import GenerativeJudge

_HIDDEN_TOKENS = 32_768
"""Reasoning that a server may bill outside `max_tokens`."""
_KEEP_TO_MAX_TOKENS = ("openai", "anthropic")
_BEFORE_ANY_REPLY = 4
_STATED_BEFORE_ANY_REPLY = 100
_ABOVE_DEAREST = 1.5
_ROUNDING = 1e-9


class WorstCase:
    """Corrects a judge's stated worst case by the replies that cost more.

    `discount` is the share of the live price that a call pays on its tier.
    """

    def __init__(self, judge: Judge) -> None:
        self.dearest = 0.0
        """The dearest reply that cost more than was stated, at the live price."""
        self._judge = judge
        self._hidden: float | None = None
        self._heard = False
        self._keeps_to_limits = (
            isinstance(judge, GenerativeJudge)
            and judge.seller in _KEEP_TO_MAX_TOKENS
            and judge.endpoint.is_default
        )

    def of(self, stated: float | None, discount: float = 1.0) -> float | None:
        return stated + _ABOVE_DEAREST * self.dearest * discount if stated else stated

    def margin(self, stated: float | None, discount: float) -> float:
        """Dollars to leave free for each call in flight, in case all of them cost more than any has yet."""
        if not stated or self._keeps_to_limits:
            return self.dearest * discount
        hidden = max(self._hidden_cost(), self.dearest) * discount
        return hidden if self._heard else max(_BEFORE_ANY_REPLY * hidden, _STATED_BEFORE_ANY_REPLY * stated)

    def hear(self, cost: float, stated: float | None, discount: float) -> None:
        self._heard = True
        if stated and cost > stated * (1 + _ROUNDING):
            self.dearest = max(self.dearest, cost / discount)

    def _hidden_cost(self) -> float:
        """Found on first use, since looking a price up is slow."""
        if self._hidden is None:
            price = self._judge.price if isinstance(self._judge, GenerativeJudge) else None
            self._hidden = price.ceiling(1, _HIDDEN_TOKENS) if price else 0.0
        return self._hidden
