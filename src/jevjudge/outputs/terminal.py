"""What a run prints when it ends."""

from pathlib import Path
from typing import Any

from jevjudge.core.text import printable
from jevjudge.outputs.figures import counted, dollars
from jevjudge.outputs.preview import what_was_read

_INDENTED = ("groups", "power")


def run_text(summary: dict[str, Any], folder: Path | None) -> str:
    lines = [*what_was_read(summary), *_priced(summary)] if summary.get("dry_run") else _found(summary)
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
