"""What a dry run shows of the reading: the first item as a judge will see it, and where its fields came from."""

from collections.abc import Sequence
from typing import Any

from jevjudge.judges.state_text import state_text
from jevjudge.workflows.human_labels import unit_name
from jevjudge.workflows.table import Table


def preview(columns: dict[str, dict[str, str]], tables: Sequence[Table]) -> dict[str, Any]:
    """The first item that needs a judge. Rubrics that show the same fields share an entry."""
    shown: dict[str, dict[str, Any]] = {}
    for table in tables:
        first = int(table.settled.argmin())
        for unit in (first - first % 2, first - first % 2 + 1) if table.paired else (first,):
            if state := table.shown(table.item(unit).state, "AB"):
                text = state_text(state)
                entry = {"id": unit_name(table, unit), "rubrics": [], "state": state, "text": text}
                shown.setdefault(text, entry)["rubrics"].append(table.rubric.name)
    return {"columns": columns, "first_item": list(shown.values())}
