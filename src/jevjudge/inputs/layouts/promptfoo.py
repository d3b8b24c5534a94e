"""promptfoo results: every prompt and provider in one file, joined on the test's variables."""

from collections import Counter
from collections.abc import Iterator

from jevjudge.core.text import as_text
from jevjudge.inputs.chat import FAILED_CALL, chat_or_text, digest
from jevjudge.inputs.layouts.layout import Layout
from jevjudge.inputs.values import NumberedRows, Row, dig


def _variables(row: Row) -> Row:
    given = row.get("vars") or dig(row, "testCase", "vars")
    # promptfoo adds names of its own, such as __evalId, that change with every run.
    return (
        {k: v for k, v in sorted(given.items()) if not k.startswith("_")} if isinstance(given, dict) else {}
    )


def _variant(row: Row) -> tuple[str, str]:
    provider = dig(row, "provider", "label") or dig(row, "provider", "id") or row.get("provider")
    return as_text(provider), as_text(dig(row, "prompt", "label") or dig(row, "prompt", "display"))


def _number_variants(rows: NumberedRows) -> NumberedRows:
    """Put rows in the order of their tests, since they are saved as they finish, and name their variants."""
    tests = sorted(rows, key=lambda n: [as_text(n[1].get(key)).zfill(12) for key in ("testIdx", "promptIdx")])
    variants = list(dict.fromkeys((as_text(row.get("promptIdx")), *_variant(row)) for _, row in tests))
    variants.sort(key=lambda variant: variant[0].zfill(12))
    positions = {variant: position for position, variant in enumerate(variants)}
    repeats: Counter[tuple[int, str]] = Counter()
    for number, row in tests:
        position = positions[as_text(row.get("promptIdx")), *_variant(row)]
        key = digest(_variables(row) or dig(row, "testCase", "description") or dig(row, "prompt", "raw"))
        repeats[position, key] += 1
        yield number, row | {"_found": (position, len(variants), key, repeats[position, key])}


def _convert(row: Row) -> Iterator[Row]:
    position, variants, key, repeat = row["_found"]
    variables = _variables(row)
    provider, label = _variant(row)
    named = [as_text(v) if len(variables) == 1 else f"{k}: {as_text(v)}" for k, v in variables.items()]
    yield {
        "id": key if repeat == 1 else f"{key}:{repeat}",
        "cluster": key,
        "prompt": chat_or_text(dig(row, "prompt", "raw")),
        "question": "\n".join(named) or None,
        # The row's own `error` also reports a failed assertion, which leaves the answer an answer.
        "response": FAILED_CALL if dig(row, "response", "error") else dig(row, "response", "output"),
        "error": None if row.get("response") else as_text(row.get("error")),
        "evidence": variables.get("context"),
        "group": dig(row, "metadata", "category"),
        "variant": f"{provider} {label}".strip(),
        "variant_names": [str(position), provider, label, as_text(dig(row, "provider", "id"))],
        "variants": variants,
    }


PROMPTFOO = Layout(
    "promptfoo", "prompt vars", _convert, lambda row: dig(row, "prompt", "raw") is not None, _number_variants
)
