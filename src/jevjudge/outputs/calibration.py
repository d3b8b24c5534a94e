"""A calibration's own files: the policy, the queue to label, and the evidence behind both."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import orjson

from jevjudge.core.errors import InputError, UsageError
from jevjudge.core.policy import POLICY_FILE
from jevjudge.outputs.ownership import check_replaceable, output_file, refuse_link
from jevjudge.workflows.calibrate import Calibration
from jevjudge.workflows.calibrate_record import Record
from jevjudge.workflows.review import Label, labels_in, read_rows

TO_LABEL, LABELS, EVIDENCE = "to-label.jsonl", "labels.jsonl", "calibration.json"
_FORMAT = 1
_QUEUE_KEYS = {"id", "label", "text_digest", "from_queue"}


def check_queue(path: Path) -> None:
    """Labels typed into a calibration's queue are carried over. Anything else that someone added would be lost."""
    refuse_link(path)
    if not (path.is_file() and path.with_name(EVIDENCE).exists()):
        check_replaceable(path)
        return
    kept = labels_in(path)
    for where, row in read_rows(path):
        label = kept.get(str(row.get("id")))
        is_kept = (
            str(row["label"]).strip() == label.said if label and row.get("label") else "from_queue" in row
        )
        if not (is_kept and row.keys() <= _QUEUE_KEYS):
            raise UsageError(
                f"{where} holds more than an id and its label, and would be replaced; "
                "move the file, or choose another --out"
            )


def write_calibration(folder: Path, calibration: Calibration) -> None:
    """Labels that someone typed into the queue being replaced stay in it."""
    filled_in = labels_in(folder / TO_LABEL)
    assert calibration.policy is not None
    records = [record.to_dict() for record in calibration.records]
    given = {name: list(label) for name, label in calibration.given_labels.items()}
    write_rows(folder / EVIDENCE, [{"format": _FORMAT, "labels": given, "trials": records}])
    wanted = [
        row
        for row in calibration.to_label
        if not (typed := filled_in.get(str(row["id"]))) or typed.digest not in (None, row.get("text_digest"))
    ]
    write_rows(
        folder / TO_LABEL, wanted + [label.row(name) for name, label in filled_in.items()], check_queue
    )
    with output_file(folder / POLICY_FILE) as file:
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


def write_rows(
    path: Path, rows: Iterable[dict[str, Any]], check: Callable[[Path], None] = check_replaceable
) -> None:
    with output_file(path, check) as file:
        file.writelines(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows)
