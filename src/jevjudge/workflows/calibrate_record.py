"""A calibration's evidence, kept so that what new labels save can be shown with no judge at hand."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from jevjudge.routing.calibration import Cascade, Terms, cascades, cheapest, to_label
from jevjudge.routing.calibration_forecast import escalated_after_labels
from jevjudge.routing.trial import DRAW, UNLABELLED, UNSURE, Trial

_INDECISIVE = {"both": DRAW, "neither": DRAW}
_NEXT_LABELS = 25


@dataclass(frozen=True)
class Record:
    """One rubric's trial.

    Attributes:
        names: The id under which each item is labelled.
        costs: Each candidate strong judge's mean price for a call.
    """

    terms: Terms
    trial: Trial
    names: list[str]
    labels: list[str]
    costs: list[float | None]

    def chosen(self) -> Cascade:
        return cheapest(cascades(self.trial, self.terms), self.costs)

    def with_labels(self, given: dict[str, str]) -> Record:
        """`given` holds exact labels, or words for an answer that picks none."""
        numbers = _INDECISIVE | {label: number for number, label in enumerate(self.labels)}
        label = self.trial.label.copy()
        for row, name in enumerate(self.names):
            if name in given:
                label[row] = numbers.get(given[name], UNSURE)
        return replace(self, trial=self.trial.with_labels(label))

    def forecasts(self) -> list[dict[str, Any]]:
        """The likely share escalated after the next few labels, and after all that are wanted."""
        wanted = len(to_label(self.trial, self.terms))
        return [
            {"labels": count} | escalated_after_labels(self.trial, self.terms, self.costs, count)
            for count in sorted({min(_NEXT_LABELS, wanted), wanted} - {0})
        ]

    @property
    def labels_used(self) -> int:
        return int((self.trial.label != UNLABELLED).sum())

    def to_dict(self) -> dict[str, Any]:
        trial = {name: np.asarray(column).tolist() for name, column in vars(self.trial).items()}
        return {**vars(self), "terms": asdict(self.terms), "trial": trial}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Record:
        trial: dict[str, Any] = {
            name: np.array(v) if isinstance(v, list) else v for name, v in stored["trial"].items()
        }
        trial["confidence"] = trial["confidence"].astype(float)
        return cls(
            Terms(**stored["terms"]), Trial(**trial), stored["names"], stored["labels"], stored["costs"]
        )
