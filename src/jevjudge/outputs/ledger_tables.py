"""A ledger's contents as text."""

from typing import Any

from jevjudge.core.text import printable
from jevjudge.outputs.figures import dollars

_RUNS_SHOWN = 20


def ledger_text(contents: dict[str, Any]) -> str:
    costs = [judge["cost_usd"] for judge in contents["judges"]]
    spent = dollars(sum(cost or 0.0 for cost in costs)) + ", and more that is not known" * (None in costs)
    replies = sum(judge["replies"] for judge in contents["judges"])
    heading = f"{contents['path']}: {contents['bytes'] / 1e6:,.1f} MB, {replies:,} replies. Spent {spent}."
    tables = [_table(contents["judges"]), _table(contents["runs"][-_RUNS_SHOWN:])]
    return printable("\n\n".join(filter(None, [heading, *tables])))


def _table(rows: list[dict[str, Any]]) -> str:
    if not rows:
        return ""
    lines = [[name.removesuffix("_usd").replace("_", " ") for name in rows[0]]]
    lines += [[_cell(name, value) for name, value in row.items()] for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in lines)


def _cell(name: str, value: Any) -> str:
    if name.endswith("_usd"):
        return dollars(value)
    return f"{value:,}" if isinstance(value, int) else value or "-"
