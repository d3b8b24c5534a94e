"""A calibration's own files: the policy, the queue to label, and the evidence behind both."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import orjson

from jevjudge.core.atomic import whole_file
from jevjudge.core.errors import InputError
from jevjudge.core.policy import POLICY_FILE
from jevjudge.workflows.calibrate import Calibration
from jevjudge.workflows.calibrate_record import Record
from jevjudge.workflows.review import Label

TO_LABEL, LABELS, EVIDENCE = "to-label.jsonl", "labels.jsonl", "calibration.json"
_FORMAT = 1


def write_calibration(folder: Path, calibration: Calibration, filled_in: dict[str, Label]) -> None:
    """`filled_in` holds the labels that someone typed into the queue being replaced. They stay in it."""
    assert calibration.policy is not None
    records = [record.to_dict() for record in calibration.records]
    given = {name: list(label) for name, label in calibration.given_labels.items()}
    write_rows(folder / EVIDENCE, [{"format": _FORMAT, "labels": given, "trials": records}])
    wanted = [
        row
        for row in calibration.to_label
        if not (typed := filled_in.get(str(row["id"]))) or typed.digest not in (None, row.get("text_digest"))
    ]
    write_rows(folder / TO_LABEL, wanted + [label.row(name) for name, label in filled_in.items()])
    with whole_file(folder / POLICY_FILE) as file:
        file.write(orjson.dumps(calibration.policy.to_dict(), option=orjson.OPT_INDENT_2) + b"\n")


def read_evidence(folder: Path) -> tuple[dict[str, Label], list[Record]]:
    """The labels that the calibration was given, and each rubric's trial."""
    path = folder / EVIDENCE
    try:
        stored = orjson.loads(path.read_bytes())
        if stored["format"] > _FORMAT:
            raise InputError(f"{path}: its format is newer than this jevjudge; upgrade jevjudge")
        given = {name: Label(*label) for name, label in stored["labels"].items()}
        return given, [Record.from_dict(trial) for trial in stored["trials"]]
    except OSError, ValueError, KeyError, TypeError:
        raise InputError(f"{path}: missing or damaged; run calibrate again") from None


def write_rows(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    with whole_file(path) as file:
        file.writelines(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows)
