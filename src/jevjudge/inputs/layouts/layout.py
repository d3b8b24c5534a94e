"""What a layout is."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from jevjudge.inputs.names import field_named
from jevjudge.inputs.values import NumberedRows, Row


@dataclass(frozen=True)
class Layout:
    """A way in which some publisher writes rows.

    Besides the fields of a plain row, `convert` may give `question` (what two versions share where their
    prompts differ), `replies` (an answer for each turn of the question) and `variant_names`, `repeat`
    (which sample this is, from 1), `trace_id` (an id that no other file shares), `details` (text to add to the
    prompt), and the marks that `names` describes.

    Attributes:
        columns: The names that every row has, separated by spaces.
        may_fit: A quick test of the names alone.
        confirm: A further test of the first row.
        prepare: What needs more than one row.
        paths: Where each field comes from, unless it is one of `columns` and has a usual name.
        holds_spans: Not every row is an answer, so the layout applies even where `--map` names the answer.
    """

    name: str
    columns: str
    convert: Callable[[Row], Iterable[Row]]
    confirm: Callable[[Row], object] = bool
    prepare: Callable[[NumberedRows], NumberedRows] = iter
    paths: dict[str, str] = field(default_factory=dict)
    holds_spans: bool = False
    may_fit: Callable[[tuple[str, ...]], bool] = bool

    def origins(self) -> dict[str, str]:
        named = {name: column for column in self.columns.split() if (name := field_named(column))}
        return named | self.paths

    def fits_names(self, names: tuple[str, ...]) -> bool:
        return all(column in names for column in self.columns.split()) and self.may_fit(names)
