"""The spending cap."""

import math
from collections.abc import Callable

_ROUNDING = 1e-12
"""So that a hundred calls at a cent each fit in a dollar."""


class Wallet:
    """Lets an attempt start only if the cap holds when every attempt in flight costs its worst case."""

    def __init__(self, cap: float | None) -> None:
        self.cap = cap
        self.spent = 0.0
        """Dollars that are or may have been billed, with the worst cases now reserved."""
        self.recorded = 0.0
        """What the ledger said `spent` was, when the two last agreed."""
        self.open_reservations = 0
        self._waiting: set[Callable[[], None]] = set()

    def reserve(self, worst: float | None, margin: float = 0.0) -> bool:
        """`margin` is dollars that must stay free besides."""
        needed = math.inf if worst is None else worst + margin
        if self.cap is not None and needed and self.spent + needed > self.cap * (1 + _ROUNDING):
            return False
        self.spent += worst or 0.0
        self.open_reservations += 1
        return True

    def settle(self, worst: float | None, billed: float | None) -> None:
        self.spent += (billed or 0.0) - (worst or 0.0)
        self.open_reservations -= 1
        while self._waiting:
            self._waiting.pop()()

    def catch_up(self, recorded: float) -> None:
        """Count what other processes have spent on this run."""
        self.spent += recorded - self.recorded
        self.recorded = recorded

    def on_next_settlement(self, callback: Callable[[], None]) -> None:
        self._waiting.add(callback)
