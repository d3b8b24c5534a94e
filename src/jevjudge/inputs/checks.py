"""Whether an item has what the rubrics need, and which rubric is meant when none is named."""

from jevjudge.core.item import CONVERSATION, SIDES, Item, State, one_side
from jevjudge.core.rubric import CANDIDATE_LABELS, TASKS, Rubric, built_in
from jevjudge.core.spool import Spool
from jevjudge.core.tool_evidence import tool_results
from jevjudge.inputs.gold import PAIR_LABELS, match_label
from jevjudge.inputs.names import spelling
from jevjudge.inputs.values import MissingField, Row, RowError, as_name, quoted


def stated_rubric(fields: Row) -> Rubric | None:
    """A `task` that names no built-in is a category, and says nothing. A layout may give a whole rubric."""
    task = fields.get("task")
    return task if isinstance(task, Rubric) else built_in(task) if task in TASKS else None


def infer_rubric(item: Item, fields: Row, columns: list[str]) -> Rubric:
    state = item.state
    if rubric := stated_rubric(fields):
        return rubric
    if "response_a" in state or "response_b" in state or item.labels in (["A", "B"], list(PAIR_LABELS)):
        return built_in("pairwise")
    if "responses" in state:
        return built_in("best-of")
    if "response" not in state and not item.judgments:
        raise MissingField("response")
    if "evidence" in state and "reference" not in state:
        return built_in("claim" if "claim" in map(spelling, columns) else "grounded")
    if "reference" in state and "evidence" not in state:
        return built_in("answer")
    raise RowError(f"it could be judged in several ways; give --task ({', '.join(TASKS[2:])}) or --rubric")


class Checker:
    """Checks items for the rubrics, and spells their gold as the rubrics do.

    What only may be gold (a column named `label`, or gold made for another kind of rubric) is gold if its
    values are labels, is ignored if none is, and is an error if only some are.
    """

    def __init__(
        self, rubrics: list[Rubric], *, needs_text: bool, both_sides: bool = False, gold_applies: bool = True
    ) -> None:
        self.rubrics = rubrics
        fields = [
            (name, both_sides and not r.is_pairwise) for r in rubrics for name in r.fields if needs_text
        ]
        self._shared = frozenset(name for name, each in fields if not each)
        self._each_side = list(dict.fromkeys(name for name, each in fields if each))
        self._takes_tool_results = all(r.takes_tool_results for r in rubrics if "evidence" in r.fields)
        self._with_tool_results = self._without_tool_results = 0
        self._first_without_evidence: tuple[int, MissingField] | None = None
        self._label_sets = [PAIR_LABELS if r.is_pairwise else tuple(r.labels) for r in rubrics]
        self._yes_no = next((tuple(rubric.labels) for rubric in rubrics if rubric.kind == "noul"), None)
        self._best_of = any(rubric.is_best_of for rubric in rubrics)
        self._gold_applies = gold_applies
        self._fitted = False
        self._misfit: str | None = None
        self._counted_from: set[int] | None = None

    @property
    def lacks_evidence(self) -> tuple[int, MissingField] | None:
        """The first row with no evidence, unless some row has shown that the answers come from an agent with tools."""
        return None if self._with_tool_results else self._first_without_evidence

    def check_fields(self, state: State, number: int = 0) -> None:
        """Missing evidence may be excused by a later row, so the caller must ask `lacks_evidence` at the end."""
        if not state.keys() >= self._shared:
            for name in sorted(self._shared - state.keys()):
                self._check_stand_in(MissingField(name), state, number)
        for side in SIDES if self._each_side else ():
            own = one_side(state, side)
            for name in self._each_side:
                # A blank answer is decided with no call, so it needs nothing else.
                if name not in own and own.get("response") != "":
                    self._check_stand_in(MissingField(name, side), own, number)

    def _check_stand_in(self, missing: MissingField, own: State, number: int) -> None:
        """Raise `missing`, unless something in an answer's `own` state stands in for that field."""
        name = missing.field
        if all(name + side in own for side in SIDES) or (name[:-2] == CONVERSATION and CONVERSATION in own):
            return
        if name != "evidence" or not self._takes_tool_results:
            raise missing
        if tool_results(own):
            self._with_tool_results += 1
            return
        self._without_tool_results += own.get("response") != ""
        self._first_without_evidence = self._first_without_evidence or (number, missing)

    def check_gold(self, item: Item, fields: Row) -> None:
        if item.gold is None and not (self._gold_applies and "label" in fields):
            return
        certain = self._gold_applies and item.gold is not None
        value = fields["label"] if item.gold is None else item.gold
        given = as_name(value, "gold") if certain or not isinstance(value, list | dict) else None
        item.gold = given and self._label(given, item, certain)

    def _label(self, given: str, item: Item, certain: bool) -> str | None:
        candidates = tuple(item.state.get("responses", ())) if self._best_of else ()
        label_sets = [*self._label_sets, candidates, tuple(item.labels or ()) if self._gold_applies else ()]
        label = next(filter(None, (match_label(given, labels) for labels in label_sets)), None)
        if label is None and self._yes_no and (answer := match_label(given, ("yes", "no"))):
            label = self._yes_no[answer == "no"]
        if label is None and candidates and given in map(str, range(len(candidates) + 1)):
            shown = {0} if given == "0" else {1} if int(given) == len(candidates) else set()
            self._counted_from = shown | (self._counted_from or set())
            label = given
        self._fitted |= label is not None
        if label is None and self._misfit is None:
            self._misfit = given
        if self._misfit is not None and (self._fitted or certain):
            allowed = ", ".join(dict.fromkeys(name for labels in label_sets for name in labels))
            earlier = ", on an earlier row," * (self._misfit != given)
            raise RowError(
                f"gold {quoted(self._misfit)}{earlier} is not one of {allowed}. If the column holds the "
                "right answer, use --map reference=COLUMN; to ignore it, --map gold="
            )
        return label

    def notes(self) -> list[str]:
        notes = []
        if self._misfit is not None:
            notes.append(
                f"Labels such as {quoted(self._misfit)} are not this rubric's, so they are not used as gold."
            )
        if self._with_tool_results:
            notes.append(
                f"Answers with no evidence but their tools' results, which are used: {self._with_tool_results:,}."
            )
        if self._without_tool_results:
            notes.append(
                f"Answers with no evidence and no tool results, judged against nothing: {self._without_tool_results:,}."
            )
        return notes

    def letter_gold(self, item: Item) -> None:
        """Best-of gold given by position, once the rows have shown whether it counts from 0 or from 1."""
        if self._counted_from is None or not (item.gold and item.gold.isdigit()):
            return
        if len(self._counted_from) != 1:
            raise RowError("gold is a position, which could count from 0 or from 1; give letters: A, B, C")
        item.gold = CANDIDATE_LABELS[int(item.gold) - min(self._counted_from)]

    def with_lettered_gold(self, items: Spool) -> Spool:
        if self._counted_from is None:
            return items
        lettered = Spool()
        for item in items:
            self.letter_gold(item)
            lettered.append(item)
        return lettered
