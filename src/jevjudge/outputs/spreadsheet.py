"""Verdicts as a CSV file that is safe to open in a spreadsheet."""

import csv
import io
from pathlib import Path
from typing import Any

from jevjudge.core.text import spreadsheet_safe
from jevjudge.outputs.ownership import output_file
from jevjudge.outputs.run_folder import RunFolder

_COLUMNS = ("id", "verdict", "route", "confidence", "group")
_JUDGED = ("cheap", "strong")


def write_csv(folder: RunFolder, path: Path) -> None:
    summary = folder.summary
    parts = summary.get("by_rubric", {"": summary}).values()
    columns = [*_COLUMNS, *(["rubric"] if "by_rubric" in summary else []), "gold", "cause"]
    sides = [*_JUDGED, *(("old", "new") if any(isinstance(p.get("pass_rate"), dict) for p in parts) else ())]
    # The byte-order mark tells Excel that the file is UTF-8.
    with output_file(path) as raw:
        text = io.TextIOWrapper(raw, encoding="utf-8-sig", newline="")
        writer = csv.writer(text)
        writer.writerow(columns + [f"{side}_verdict" for side in sides])
        for row in folder.verdicts():
            cells: list[Any] = [row.get(column) for column in columns]
            cells += [(row.get(side) or {}).get("verdict") for side in sides]
            writer.writerow(map(spreadsheet_safe, cells))
        text.detach()
