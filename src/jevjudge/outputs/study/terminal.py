"""What a study prints when it ends."""

from pathlib import Path
from typing import Any

from jevjudge.core.text import printable
from jevjudge.outputs.figures import counted, dollars, percent
from jevjudge.outputs.preview import what_was_read

type Figures = dict[str, Any]


def study_text(study: Figures, folder: Path | None) -> str:
    if study.get("dry_run"):
        lines = what_was_read(study) + _priced(study["price"])
    else:
        lines = _sets(study) if "sets" in study else _judges(study) + _advice("All items", study)
        if not study["complete"]:
            lines.append(
                f"Incomplete: {study['stopped']}. What was paid for is kept, and the next run reuses it."
            )
        lines.append(f"Cost of this run: {dollars(study['cost_usd'])}.")
    lines += study["notes"]
    if folder:
        lines.append(f"Report: {folder / 'report.html'}")
    return printable("\n".join([f"{study['headline']}.", *lines]))


def _table(rows: list[list[str]]) -> list[str]:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [
        "  " + "  ".join([name.ljust(first), *(cell.rjust(w) for cell, w in zip(cells, widths, strict=True))])
        for name, *cells in rows
    ]


def _judges(study: Figures) -> list[str]:
    rows = [[counted(study["items"], "item"), "accuracy", "interval", "valid", "error AUROC", "1,000 calls"]]
    for name, judge in study["judges"].items():
        low, high = judge["accuracy_interval"]
        auroc = "-" if judge["error_auroc"] is None else f"{judge['error_auroc']:.3f}"
        valid, fee = f"{judge['valid']:,}/{judge['calls']:,}", dollars(judge["fee"]["usd_per_1000"])
        rows.append(
            [name, percent(judge["accuracy"]), f"{100 * low:.1f} to {100 * high:.1f}", valid, auroc, fee]
        )
    return _table(rows) if study["judges"] else []


def _sets(study: Figures) -> list[str]:
    return [line for name, section in study["sets"].items() for line in _advice(name, section)]


def _advice(title: str, section: Figures) -> list[str]:
    envelopes = {name: workload["envelope"] for name, workload in section["workloads"].items()}
    small = [name for name, envelope in envelopes.items() if envelope["use"] == "too few"]
    advised = {f"  {name}": envelope for name, envelope in envelopes.items() if name not in small}
    lines = []
    for name, envelope in ({title: section["envelope"]} | advised).items():
        lines.append(f"{name}: {envelope['advice']}")
        lines += [f"    {envelope['flags']}"] if envelope["flags"] else []
    return lines + [f"  Too few questions for advice of their own: {', '.join(small)}."] * bool(small)


def _priced(price: Figures) -> list[str]:
    rows = [["", "new calls", "in the ledger", "likely", "at worst"]]
    for name, part in [*price["by_judge"].items(), *price["by_purpose"].items(), ("in all", price)]:
        amounts = dollars(part["likely_usd"]), dollars(part["worst_usd"])
        rows.append([name, f"{part['calls']:,}", f"{part['stored']:,}", *amounts])
    return _table(rows)
