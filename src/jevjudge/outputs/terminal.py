"""What a run prints when it ends."""

from pathlib import Path
from typing import Any

from jevjudge.core.text import printable
from jevjudge.outputs.figures import counted, dollars

_INDENTED = ("groups", "power")
_LONGEST_LINE = 400
_MOST_LINES = 80


def run_text(summary: dict[str, Any], folder: Path | None) -> str:
    lines = [*_what_was_read(summary), *_priced(summary)] if summary.get("dry_run") else _found(summary)
    lines += summary["notes"]
    if folder:
        lines.append(f"Report: {folder / 'report.html'}")
    return printable("\n".join(line for line in lines if line.strip()))


def _found(summary: dict[str, Any]) -> list[str]:
    said = {name: "  " * (name in _INDENTED) + text for name, text in summary["sentences"].items()}
    warning, headline = said.pop("warning", ""), said.pop("headline")
    by_rubric = [
        f"  {name}: {' '.join(filter(None, (part['sentences'][key] for key in ('headline', *_INDENTED))))}"
        for name, part in summary.get("by_rubric", {}).items()
        if summary["complete"]
    ]
    return [warning, headline, *by_rubric, *said.values()]


def _what_was_read(summary: dict[str, Any]) -> list[str]:
    lines = []
    for source, columns in summary["columns"].items():
        layout = f", as {columns['layout']}" if "layout" in columns else ""
        fields = ", ".join(f'{field} from "{name}"' for field, name in columns.items() if field != "layout")
        lines.append(f"Read {source}{layout}" + (f": {fields}." if fields else "."))
    for item in summary["first_item"]:
        lines.append(f"Item {item['id']}, as a judge will see it for {', '.join(item['rubrics'])}:")
        lines += [f"  | {line}" for line in _shortened(item["text"])]
    return lines


def _shortened(text: str) -> list[str]:
    """The start and end of a long text, and of each long line. What is left out is said."""
    lines = text.splitlines()
    if len(lines) > _MOST_LINES:
        half = _MOST_LINES // 2
        lines[half:-half] = [f"[{len(lines) - _MOST_LINES:,} more lines are sent]"]
    half = _LONGEST_LINE // 2
    return [
        line
        if len(line) <= _LONGEST_LINE
        else f"{line[:half]} [{len(line) - _LONGEST_LINE:,} more characters are sent] {line[-half:]}"
        for line in lines
    ]


def _roughly(amount: float, hedge: str) -> str:
    written = dollars(amount)
    return hedge + written if amount and written.startswith("$") else written


def _priced(summary: dict[str, Any]) -> list[str]:
    cost, lines = summary["cost_usd"], []
    for role, judge in summary["judges"].items():
        calls, price = summary["calls"][role], cost["cheap" if role == "cheap" else "strong_only"]
        limit = "up to " if role == "strong" else ""
        amount = "price unknown" if price is None else _roughly(price, limit or "about ")
        stored = f" ({calls['stored']:,} more are in the ledger)" if calls["stored"] else ""
        lines.append(f"  {judge['name']}: {limit}{counted(calls['at_most'], 'call')}{stored}, {amount}.")
    opening = f"Dry run of {counted(summary['items'], 'item')}, with no call made"
    if cost["high"] is None:
        return [f"{opening}: the cost is unknown. Set a price with --cheap-price or --strong-price.", *lines]
    span = f"{dollars(cost['low'])} to {dollars(cost['high'])}, by the share that escalates"
    if cost["low"] == cost["high"]:
        span = _roughly(cost["high"], "about ")
    cap = "" if cost["cap"] is None else f" The cap is {dollars(cost['cap'])}."
    worst = (
        f"If every call ran to its token limits: {dollars(cost['worst'])}.{cap}"
        if cost["worst"]
        else cap.strip()
    )
    return [f"{opening}: {span}.", *lines, worst]
