"""One rubric's view of the items: small columns in memory, with the text fetched by row."""

from array import array
from collections import Counter
from dataclasses import replace

import numpy as np
import orjson
from xxhash import xxh3_64_intdigest as hash64

from jevjudge.core.item import SAME_QUESTION, SIDES, Item, State, one_side, swap_sides
from jevjudge.core.request import TIE, Order, Question
from jevjudge.core.rubric import CANDIDATE_LABELS, Rubric
from jevjudge.core.spool import Spool
from jevjudge.core.text import as_text
from jevjudge.routing.columns import NO_VERDICT

ORDERS: tuple[Order, Order] = ("AB", "BA")
PAIR_LABELS = ("A", "B", TIE)

OPEN, IDENTICAL, FORFEIT, UNJUDGEABLE = range(4)
"""In `Table.settled_as`: a judge must be asked, or why none is."""


class Table:
    """Columns with one entry for each unit that gets a verdict.

    A unit is a row. When `paired`, each row's two answers are graded apart: unit 2r is old's, 2r + 1 new's.
    With `replayed`, rows that carry a recording are taken as recorded, blank or not.
    """

    def __init__(
        self, items: Spool | list[Item], rubric: Rubric, *, paired: bool = False, replayed: bool = False
    ):
        self.items = items
        self.rubric = rubric
        self.paired = paired
        self.two_orders = rubric.is_pairwise or rubric.is_best_of
        self.labels: list[str] = list(PAIR_LABELS if rubric.is_pairwise else rubric.labels)
        """Label numbers index this."""
        self.ids: list[str | int] = []
        """One for each row, as is `gold`."""
        self.gold: list[str | None] = []
        self.causes: dict[int, str] = {}
        """Why each unjudgeable unit is so."""
        self.blanks: Counter[str] = Counter()
        """Blank answers by field."""
        self.unanswered: Counter[str] = Counter()
        """By field, the rows whose answer is blank or failed. A row that one version lacks is not counted."""
        self._replayed = replayed
        self._build()
        self.numbers = {label: number for number, label in enumerate(self.labels)}

    def __len__(self) -> int:
        return len(self.key)

    def item(self, unit: int) -> Item:
        return _side_of(self.items[unit // 2], unit % 2) if self.paired else self.items[unit]

    def shown(self, state: State, order: Order) -> State:
        """What a judge sees of a unit's state."""
        if self.rubric.is_pairwise:
            return self.rubric.select(swap_sides(state) if order == "BA" else state)
        shown = self.rubric.select(state)
        if self.rubric.is_best_of and order == "BA":
            responses = reversed(shown["responses"].values())
            shown["responses"] = dict(zip(CANDIDATE_LABELS, responses, strict=False))
        return shown

    def question(self, unit: int) -> Question:
        return self.rubric.question(int(self.candidates[unit]) if self.rubric.is_best_of else 0)

    def own_number(self, label: str, unit: int, slot: int) -> int:
        """The number, in the row's own order, of a label as a judge gave it in ORDERS[slot]."""
        number = self.numbers[label]
        if not slot or label == TIE:
            return number
        return (int(self.candidates[unit]) if self.rubric.is_best_of else 2) - 1 - number

    def _build(self) -> None:
        hashes, small, lengths = array("Q"), array("i"), array("f")
        groups: dict[str | None, int] = {None: -1}
        inferred = True
        for row, item in enumerate(self.items):
            self.ids.append(item.id)
            self.gold.append(item.gold)
            group = groups.setdefault(item.group, len(groups) - 1)
            cluster = row if item.cluster is None else hash64(item.cluster.encode())
            inferred = inferred and (item.cluster or SAME_QUESTION).startswith(SAME_QUESTION)
            name = str(item.id).encode()
            if (
                "" in item.state.values()
                and "missing" not in item.meta
                and not (self._replayed and item.judgments)
            ):
                self.unanswered.update(self.rubric.blank_answers(item.state))
            previous = None
            for unit in (_side_of(item, 0), _side_of(item, 1)) if self.paired else (item,):
                text, flipped, same = self._hash(unit)
                twin = text == previous and "response" in unit.state and not item.unjudgeable
                settled_as, verdict = (IDENTICAL, NO_VERDICT) if twin else self._settle(unit, same)
                if settled_as == UNJUDGEABLE:
                    self.causes[len(hashes) // 3] = item.unjudgeable or ""
                key = hash64(name, text ^ (text == previous))
                previous = text
                hashes.extend((key, key if self._replayed else text, cluster))
                small.extend((group, settled_as, verdict, flipped, self._count_labels(unit)))
                lengths.extend(_lengths(unit.state))
        self.key, self.content, clusters = np.frombuffer(hashes, np.uint64).reshape(-1, 3).T
        if inferred and (clusters == clusters[0]).all():
            # One prompt for every row is an instruction, not a question: only copies belong together.
            clusters = np.repeat(self.content[::2] + self.content[1::2], 2) if self.paired else self.content
        self.cluster = np.unique(clusters, return_inverse=True)[1].astype(np.int32)
        self.clusters_inferred = inferred
        columns = np.frombuffer(small, np.intc).reshape(-1, 5).T
        group_seen, self.settled_as, self.settled_verdict, flips, self.candidates = columns
        self.flipped = flips.astype(bool)
        """The pair's sides are the other way round from an order that swapping old and new does not change."""
        self.lengths = np.frombuffer(lengths, np.float32).reshape(-1, 3)
        self.settled = self.settled_as != OPEN
        self.group_names = tuple(sorted(name for name in groups if name is not None))
        rank = np.full(len(groups), -1, np.int32)
        rank[[groups[name] for name in self.group_names]] = np.arange(len(self.group_names))
        self.group = rank[group_seen]
        if self.rubric.is_best_of:
            self.labels = [*CANDIDATE_LABELS[: self.candidates.max(initial=2)], TIE]

    def _hash(self, item: Item) -> tuple[int, bool, bool]:
        """A hash of what judges see that swapping sides leaves alone; whether it took a swap; whether they match."""
        state = self.rubric.select(item.state)
        if not self.rubric.is_pairwise:
            unseen = item.judgments if self.paired and "response" not in state else None
            return hash64(orjson.dumps([state, unseen])), False, False
        shared = hash64(
            orjson.dumps({name: value for name, value in state.items() if not name.endswith(SIDES)})
        )
        a, b = (
            hash64(orjson.dumps({name[:-2]: value for name, value in state.items() if name.endswith(side)}))
            for side in SIDES
        )
        return hash64(b"%d %d" % (min(a, b), max(a, b)), shared), a > b, self.rubric.sides_match(state)

    def _settle(self, item: Item, same: bool) -> tuple[int, int]:
        """Whether the unit needs no judge, and its verdict if so."""
        if item.unjudgeable:
            return UNJUDGEABLE, NO_VERDICT
        blank = self.rubric.blank_answers(item.state)
        if same:
            self.blanks.update(blank)
            return IDENTICAL, PAIR_LABELS.index(TIE)
        if not blank or (self._replayed and item.judgments and "missing" not in item.meta):
            return OPEN, NO_VERDICT
        self.blanks.update([item.meta.get("side", blank[0])] if self.paired else blank)
        if self.rubric.is_pairwise and blank != ["response"]:
            return FORFEIT, PAIR_LABELS.index("B" if "response_a" in blank else "A")
        label = self.rubric.blank_label
        return (OPEN, NO_VERDICT) if label is None else (FORFEIT, self.labels.index(label))

    def _count_labels(self, item: Item) -> int:
        """Learn a recording's own labels, and give a best-of row's number of responses."""
        if self.rubric.is_best_of:
            return len(item.state.get("responses") or [label for label in item.labels or () if label != TIE])
        if self._replayed and item.labels and not self.rubric.is_pairwise:
            self.labels += [label for label in item.labels if label not in self.labels]
        return 0


def _side_of(item: Item, side: int) -> Item:
    judgments = item.meta.get("judgments_b") if side else item.judgments
    meta = item.meta | {"side": "response" + SIDES[side]}
    return replace(item, state=one_side(item.state, SIDES[side]), judgments=judgments, meta=meta)


def _lengths(state: State) -> tuple[int, int, int]:
    first = state.get("response_a") or state.get("response") or state.get("responses")
    return len(as_text(state.get("prompt"))), len(as_text(first)), len(as_text(state.get("response_b")))
