"""What a dry run prints about the reading."""

from typing import Any

_LONGEST_LINE = 400
_MOST_LINES = 80


def what_was_read(summary: dict[str, Any]) -> list[str]:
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
