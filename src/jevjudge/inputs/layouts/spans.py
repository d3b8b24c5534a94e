"""What the layouts of tracing tools share: one item for each trace, from the span that the user called."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from jevjudge.core.item import Item, Json
from jevjudge.core.spool import Spool
from jevjudge.core.text import as_text
from jevjudge.inputs.chat import FAILED_CALL
from jevjudge.inputs.layouts.layout import Layout
from jevjudge.inputs.names import CHANGES, LEFT_OUT, PATHS, spelling
from jevjudge.inputs.paths import find_column
from jevjudge.inputs.values import NumberedRows, Row, dig
from jevjudge.inputs.wrappers import logged, opened, passages

_NOT_ANSWERS = frozenset(
    {
        "tool",
        "retriever",
        "reranker",
        "embedding",
        "score",
        "evaluator",
        "guardrail",
        "event",
        "prompt",
        "parser",
    }
)
_FIELDS_OF = {
    "input": "prompt",
    "output": "response",
    "expected": "reference",
    "example": "id",
    "variant": "variant",
}
_NOTHING = (None, "", "null")
_RETRIEVED = "\0retrieved"


def has(row: Row, *names: str) -> bool:
    """Whether the row has all of these columns, in snake case or camel case."""
    return _spellings(names) <= _spellings(tuple(row))


@lru_cache(256)
def _spellings(names: tuple[str, ...]) -> frozenset[str]:
    return frozenset(map(spelling, names))


def _may_be_a_span(names: tuple[str, ...]) -> bool:
    """A quick test that spares plain rows each tool's own."""
    return any(
        name.startswith(("input", "request", "attributes", "info", "span")) for name in _spellings(names)
    )


def has_under(row: Row, prefix: str) -> bool:
    """Whether an object is flattened into columns such as `inputs.question`."""
    return any(name.startswith(prefix + ".") for name in row)


def value_at(row: Row, path: str) -> Json:
    """The value at a dotted path, or the object that is flattened into the columns under it."""
    if (value := next(iter(find_column(row, path)), None)) not in _NOTHING:
        return value
    under = (
        (name.removeprefix(path + "."), value) for name, value in row.items() if name.startswith(path + ".")
    )
    return {name: logged(value) for name, value in under if value not in _NOTHING} or None


@dataclass(frozen=True)
class Spans:
    """Where a tool keeps each part of a span: dotted paths, separated by spaces, of which the first found is used.

    Attributes:
        id: Differs in every run, so it is no join key.
        example: The id of the dataset's example, which two experiments share.
        error: Anything here means that the call failed, as does a `status` of "error".
        children: Spans that are held inside the row.
        adjust: For what a path cannot say: takes the row and the parts found, and changes the parts.
    """

    id: str = "id"
    trace: str = "trace_id"
    parent: str = ""
    kind: str = ""
    start: str = "start_time"
    input: str = "input"
    output: str = "output"
    expected: str = ""
    error: str = ""
    status: str = ""
    example: str = ""
    repetition: str = ""
    variant: str = ""
    metadata: str = "metadata"
    children: str = ""
    adjust: Callable[[Row, Row], None] | None = None

    def layout(self, name: str, confirm: Callable[[Row], object]) -> Layout:
        prepare = self._one_for_each_trace
        return Layout(name, "", self._convert, confirm, prepare, holds_spans=True, may_fit=_may_be_a_span)

    def _parts(self, row: Row) -> Row:
        parts: Row = {PATHS: {}}
        for part, paths in vars(self).items():
            for path in paths.split() if isinstance(paths, str) else ():
                if (value := value_at(row, path)) is not None:
                    parts[part] = value
                    parts[PATHS][part] = path
                    break
        if self.adjust:
            self.adjust(row, parts)
        return parts

    def _one_for_each_trace(self, rows: NumberedRows) -> NumberedRows:
        """A trace's spans may be anywhere in the file, so all of it is read first."""
        spool, traces = Spool(), dict[str, list[_Span]]()
        for number, row in rows:
            for parts, held in self._with_children(row):
                trace = as_text(parts.get("trace")) or f"\0{len(spool)}"
                traces.setdefault(trace, []).append(_span(len(spool), parts))
                spool.append(Item(number, held))
        for spans in traces.values():
            chosen = _answering(spans)
            retrievers = sorted((span.start, span.at) for span in spans if span.kind == "retriever")
            found = [passages(self._parts(spool[at].state).get("output")) for _, at in retrievers]
            for span in spans:
                kept = spool[span.at]
                if span.at in chosen:
                    yield int(kept.id), kept.state | {_RETRIEVED: found}
                else:
                    yield int(kept.id), {LEFT_OUT: _why_left_out(span)}

    def _with_children(self, row: Row, holder: Row | None = None) -> Iterator[tuple[Row, Row]]:
        parts = self._parts(row)
        if holder:
            parts |= {"trace": holder["trace"], "parent": parts.get("parent") or holder.get("id") or "row"}
        children = logged(parts.get("children"))
        children = (
            [child for child in children if isinstance(child, dict)] if isinstance(children, list) else []
        )
        if children:
            parts.setdefault("trace", parts.get("id"))
        yield parts, row
        for child in children:
            yield from self._with_children(child, parts)

    def _convert(self, row: Row) -> Iterator[Row]:
        parts = self._parts(row)
        fields = opened(parts.get("input"), parts.get("output"), parts.get("expected"))
        if parts.get("error") or as_text(parts.get("status")).upper().endswith("ERROR"):
            fields |= {"response": FAILED_CALL, CHANGES: ["spans that failed, read as failed calls"]}
            fields.pop("tools_called", None)
        elif parts.get("output") is None:
            fields |= {"response": FAILED_CALL, CHANGES: ["spans with no output, read as failed calls"]}
        retrieved = [found for found in [*row[_RETRIEVED], *parts.get("retrieved", ())] if found is not None]
        if retrieved and "evidence" not in fields:
            fields["evidence"] = [
                text for found in retrieved for text in (found if isinstance(found, list) else [found])
            ]
            fields[CHANGES].append("traces whose evidence is what a child span retrieved")
            parts[PATHS]["retrieved"] = "retriever spans"
        paths = {_FIELDS_OF[part]: path for part, path in parts[PATHS].items() if part in _FIELDS_OF}
        yield (
            {
                "id": parts.get("example"),
                "trace_id": parts.get("id"),
                "sample": parts.get("repetition", parts.get("id")),
                "variant": parts.get("variant"),
                "group": dig(logged(parts.get("metadata")), "category"),
                PATHS: {
                    "trace_id": parts[PATHS].get("id", ""),
                    "evidence": parts[PATHS].get("retrieved", "the input or output"),
                }
                | paths,
            }
            | {name: row[name] for name in ("label",) if name in row}
            | fields
        )


class _Span(NamedTuple):
    at: int
    id: str
    parent: str
    kind: str
    start: str
    has_input: bool


def _span(at: int, parts: Row) -> _Span:
    given = logged(parts.get("input"))
    span_id, parent, kind, start = (as_text(parts.get(name)) for name in ("id", "parent", "kind", "start"))
    has_input = given not in (*_NOTHING, {}, [], {"args": [], "kwargs": {}})
    return _Span(at, span_id, parent, kind.lower(), start, has_input)


def _answering(spans: list[_Span]) -> set[int]:
    """The root. Where that has no input or is not in the file, the last of the outermost spans that have one."""
    able = [span for span in spans if span.has_input and span.kind not in _NOT_ANSWERS]
    if roots := {span.at for span in able if not span.parent}:
        return roots
    parents = {span.id: span.parent for span in spans}
    inside = dict.fromkeys((span.id for span in spans if span.has_input), True)

    def is_inside_another(span: _Span) -> bool:
        above, passed = span.parent, []
        while above in parents and above not in inside:
            passed.append(above)
            inside[above] = False
            above = parents[above]
        inside.update(dict.fromkeys(passed, inside.get(above, False)))
        return inside.get(above, False)

    outermost = [span for span in able if not is_inside_another(span)]
    return {max(outermost, key=lambda span: (span.start, span.id)).at} if outermost else set()


def _why_left_out(span: _Span) -> str:
    if span.parent:
        return "child spans (their tool calls and other steps are not shown)"
    return "spans of tools, retrievers or scorers" if span.has_input else "spans with no input"
