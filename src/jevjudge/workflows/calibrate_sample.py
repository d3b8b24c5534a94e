"""Which items a calibration judges, and their labels."""

from dataclasses import dataclass, replace

import numpy as np

from jevjudge.core.dataset import Dataset
from jevjudge.core.errors import InputError
from jevjudge.core.item import SIDES
from jevjudge.core.settings import Settings
from jevjudge.core.spool import Spool
from jevjudge.inputs import Label
from jevjudge.routing.calibration import Terms
from jevjudge.routing.columns import NO_VERDICT, UNANSWERED, Ints
from jevjudge.routing.trial import DRAW, UNLABELLED, UNSURE, draw_items
from jevjudge.workflows.human_labels import Matched, match_labels, unit_name
from jevjudge.workflows.mostly_blank import mostly_blank
from jevjudge.workflows.table import Table

OWN_SYSTEM = "own_system"
"""In a side's `meta`: its system prompt is its version's own, so a blind review hides it."""


@dataclass(frozen=True)
class Sample:
    """The items to judge, as a dataset of their own. A one-answer comparison gives an item for each side.

    Attributes:
        labels: For each rubric, a column for `Trial.label`.
        given: The labels file, as read.
        from_gold: How many labels came from the rows' own gold.
        clustered: Some items were left out because they share a cluster.
        sided: The items are the answers of a one-answer comparison.
        skipped_groups: Those left out by --always-strong.
        warnings: Those of the dataset's notes that are worth stopping the run for.
    """

    dataset: Dataset
    labels: list[Ints]
    given: dict[str, Label]
    from_gold: int
    clustered: bool
    sided: bool
    skipped_groups: list[str]
    warnings: list[str]


def take_sample(
    dataset: Dataset, settings: Settings, terms: Terms, size: int, *, comparing: bool, replayed: bool
) -> Sample:
    sided = comparing and not all(rubric.is_pairwise for rubric in dataset.rubrics)
    first_rubric, *other_rubrics = dataset.rubrics
    table = Table(dataset.items, first_rubric, replayed=replayed)
    if blank := mostly_blank(dataset, table, settings, comparing=comparing):
        raise InputError(blank)
    if sided:
        dataset = replace(dataset, items=_each_side(dataset))
        table = Table(dataset.items, first_rubric, replayed=replayed)
    tables = [table, *(Table(dataset.items, rubric, replayed=replayed) for rubric in other_rubrics)]
    matched = match_labels(tables, settings.labels, sided=sided)
    from_file, notes = _trial_columns(matched), list[str]()
    labels = [
        np.where(column == UNLABELLED, _gold(each), column)
        for each, column in zip(tables, from_file, strict=True)
    ]

    skipped = {name.casefold() for name in settings.always_strong}
    skipped_groups = [number for number, name in enumerate(table.group_names) if name.casefold() in skipped]
    needs_no_judge = np.all([each.settled for each in tables], axis=0)
    rows = np.flatnonzero(~needs_no_judge & ~np.isin(table.group, skipped_groups))
    if not len(rows):
        raise InputError(
            f"{', '.join(dataset.sources)}: no item needs a cheap judge, so there is nothing to calibrate"
        )
    clusters = table.cluster[rows] if terms.rule == "certified" else rows
    strata = table.group[rows] if terms.by_group else np.zeros(len(rows), int)
    independent = len(draw_items(table.key[rows], clusters, strata, len(rows), settings.seed))
    drawn = rows[draw_items(table.key[rows], clusters, strata, size, settings.seed)]
    if independent < len(rows):
        notes.append(
            f"The {len(rows):,} items fall in {independent:,} clusters. One random item of each is tested, "
            "so the promise weights clusters equally."
        )
    if len(drawn) < independent:
        notes.append(f"A random {len(drawn):,} of {independent:,} items are tested; --sample sets how many.")
    if terms.rule != "certified":
        # The paper's rules test on the labelled items, so those in the file all stay.
        drawn = np.union1d(drawn, rows[np.any([column[rows] != UNLABELLED for column in from_file], axis=0)])

    items = Spool()
    for row in drawn.tolist():
        items.append(dataset.items[row])
    from_gold = sum(int((all_ != file)[drawn].sum()) for all_, file in zip(labels, from_file, strict=True))
    warnings = dataset.notes + matched.notes
    sampled = replace(dataset, items=items, notes=warnings + notes)
    left_out = [table.group_names[number] for number in skipped_groups]
    return Sample(
        sampled,
        [column[drawn] for column in labels],
        matched.given,
        from_gold,
        independent < len(rows),
        sided,
        left_out,
        warnings,
    )


def _each_side(dataset: Dataset) -> Spool:
    if any(rubric.is_pairwise for rubric in dataset.rubrics):
        raise InputError("calibrate pairwise and one-answer rubrics in separate runs")
    table, sides = Table(dataset.items, dataset.rubrics[0], paired=True), Spool()
    for unit in range(len(table)):
        item = table.item(unit)
        gold = item.meta.get("gold_b") if unit % 2 else item.gold
        meta = {OWN_SYSTEM: "system" + SIDES[unit % 2] in dataset.items[unit // 2].state}
        name, cluster = unit_name(table, unit), str(table.cluster[unit])
        sides.append(replace(item, id=name, cluster=cluster, gold=gold, meta=item.meta | meta))
    return sides


def _trial_columns(matched: Matched) -> list[Ints]:
    columns = [np.where(column == UNANSWERED, UNLABELLED, column) for column in matched.columns]
    for column, held in zip(columns, matched.held, strict=True):
        for unit in np.flatnonzero(column == NO_VERDICT).tolist():
            column[unit] = DRAW if str(held[unit].said).casefold() in ("both", "neither") else UNSURE
    return columns


def _gold(table: Table) -> Ints:
    return np.array([UNLABELLED if gold is None else table.numbers.get(gold, UNSURE) for gold in table.gold])
