"""Steps that only some files need, between a row's fields and its item."""

import re
from itertools import chain, islice

from jevjudge.core.item import Item
from jevjudge.core.spool import Spool
from jevjudge.inputs.names import spelling
from jevjudge.inputs.options import first_position, name_reference
from jevjudge.inputs.other_inputs import OTHER_INPUTS, doubtful_keys, settings_among, with_details
from jevjudge.inputs.records import SAMPLE_ROWS, Records
from jevjudge.inputs.values import NumberedRows, Row, RowError
from jevjudge.inputs.wrappers import opened_fields

_POSITION_NAME = re.compile(r"(conversational_)?test_case_\d+")


def without_position_names(records: Records, rows: NumberedRows) -> NumberedRows:
    """DeepEval names a test that has no name by its position, which changes when a test is added."""
    for number, fields in rows:
        if _POSITION_NAME.fullmatch(str(fields.get("name"))):
            records.counts[
                'names such as "test_case_0", which only give a position and are not used as ids'
            ] += 1
            fields["name"] = None
        yield number, fields


def has_input(fields: Row) -> bool:
    return fields.get("prompt") not in (None, "", "null", {}, [])


def holds_calls(records: Records) -> bool:
    """Whether the columns are `input` and `output`, as tracing tools name them."""
    origins = records.origins()
    prompt, response = (spelling(origins.get(name, "").partition(".")[0]) for name in ("prompt", "response"))
    return (
        not records.layout
        and prompt in ("input", "inputs", "request")
        and response in ("output", "outputs", "response")
    )


def as_calls(records: Records, rows: NumberedRows, *, may_drop: bool, needs_input: bool) -> NumberedRows:
    """Opens wrappers. With `may_drop`, a row with no input is left out, unless an output alone is of use."""
    is_trace = not {"traceid", "spanid", "outputs"}.isdisjoint(map(spelling, records.names))
    for number, fields in rows:
        given = fields.get("prompt")
        if type(given) is str and given[:1] not in '{"n ' and not is_trace:
            yield number, fields
        elif (
            has_input(fields)
            or not may_drop
            or fields.get("messages")
            or (fields.get("response") and not needs_input)
        ):
            yield number, opened_fields(fields, records.reader.columns.replaced, is_trace=is_trace)
        else:
            records.counts["spans with no input, left out"] += 1


def with_other_inputs(rows: NumberedRows) -> NumberedRows:
    """Whether a key such as `model` is a setting takes the whole file to learn, so rows wait from the first."""
    waiting: Spool | None = None
    keys: set[tuple[str, str]] = set()
    for number, fields in rows:
        if OTHER_INPUTS not in fields and not keys:
            yield number, fields
            continue
        keys.update(doubtful_keys(fields))
        if keys:
            waiting = Spool() if waiting is None else waiting
            waiting.append(Item(number, fields))
        else:
            yield number, with_details(fields, set())
    settings = settings_among(keys)
    for held in waiting or ():
        yield int(held.id), with_details(held.state, settings)


def with_named_references(records: Records, rows: NumberedRows) -> NumberedRows:
    """A reference that is a position among the options would mislead a judge, who sees letters."""
    head = list(islice(rows, SAMPLE_ROWS))
    try:
        start = first_position([fields for _, fields in head])
    except RowError as error:
        raise records.error(head[0][0], error) from None
    return chain(head, rows) if start is None else _named(records, chain(head, rows), start)


def _named(records: Records, rows: NumberedRows, start: int) -> NumberedRows:
    for number, fields in rows:
        if name_reference(fields, start):
            records.counts[f"references read as a position among the options, counted from {start}"] += 1
        yield number, fields
