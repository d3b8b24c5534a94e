"""The groups that a result is given for."""

import numpy as np

from jevjudge.routing.columns import Batch, Ints
from jevjudge.stats.interval import Clustering

NO_GROUP_NAME = "(ungrouped)"


def with_ungrouped(group: Ints, names: tuple[str, ...]) -> tuple[Ints, tuple[str, ...]]:
    """Beside named groups, the rows that have none are a group too."""
    if not names or (group >= 0).all():
        return group, names
    names = tuple(dict.fromkeys((*names, NO_GROUP_NAME)))
    return np.where(group < 0, names.index(NO_GROUP_NAME), group), names


class Groups:
    def __init__(self, batch: Batch) -> None:
        group, self.names = with_ungrouped(batch.group, batch.group_names)
        self.clustering = Clustering(batch.cluster, group, len(self.names))
        can_be_judged = ~batch.settled
        if batch.settled_score is not None:
            can_be_judged |= ~np.isnan(batch.settled_score)
        self._tested = len(np.unique(group[can_be_judged]))

    def confidence(self, overall: float) -> float:
        """The level of each group's interval at which all of them hold together."""
        return 1 - (1 - overall) / max(self._tested, 1)
