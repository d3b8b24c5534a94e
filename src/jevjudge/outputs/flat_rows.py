"""A run's items and verdicts as rows with no nesting, one for each item."""

from collections.abc import Iterator
from itertools import batched
from typing import Any

from jevjudge.core.text import as_text
from jevjudge.outputs.run_folder import RunFolder

type Row = dict[str, Any]


def verdict_columns(folder: RunFolder) -> Iterator[Row]:
    """With several rubrics, each one's columns start with its name."""
    for rows in batched(folder.verdicts(), len(folder.summary["rubrics"]), strict=True):
        flat = {"id": rows[0]["id"], "group": rows[0]["group"]}
        for row in rows:
            prefix = f"{row['rubric']}_" if "rubric" in row else ""
            flat |= {prefix + name: value for name, value in _flattened(row).items()}
        yield flat


def _flattened(row: Row) -> Row:
    flat = {name: row[name] for name in ("verdict", "route", "confidence")}
    if "old" in row:
        return flat | {
            f"{side}_{name}": value
            for side in ("old", "new")
            for name, value in _flattened(row[side]).items()
        }
    cheap, strong = row["cheap"] or {}, row["strong"] or {}
    deciding = strong or next(iter(cheap.get("orders", ())), {})
    return flat | {
        "cheap_verdict": cheap.get("verdict"),
        "strong_verdict": strong.get("verdict"),
        "reason": deciding.get("reason"),
        "cause": row.get("cause"),
        "cost_usd": row["cost_usd"],
    }


def fields_as_read(folder: RunFolder) -> Iterator[Row]:
    for item in folder.items():
        row = {"id": item.id} | {name: as_text(value) for name, value in item.state.items()}
        yield row if item.gold is None else row | {"gold": item.gold}
