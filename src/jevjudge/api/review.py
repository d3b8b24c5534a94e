"""One rater's work on a run's queue: blind cards out, answers in, and labels.jsonl kept up to date."""

import os
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from jevjudge.api.review_cards import Card, Choice, make_card, opaque_id
from jevjudge.api.review_log import INDECISIVE, Rating, Resolution, ReviewLog, resolve
from jevjudge.api.review_queue import read_queue
from jevjudge.api.review_sheet import read_sheet, write_sheet
from jevjudge.core.errors import IncompleteError, InputError, UsageError
from jevjudge.outputs.calibration import LABELS, write_rows
from jevjudge.outputs.calibration_sentences import savings
from jevjudge.outputs.figures import counted
from jevjudge.outputs.ownership import is_as_written, refuse_link
from jevjudge.outputs.report import page
from jevjudge.outputs.run_folder import ITEMS
from jevjudge.workflows.human_labels import VERSIONS
from jevjudge.workflows.review import Label, agreements, read_rows, saved_by

_FORMAT = 1
_REMARKS_EVERY = 5
"""A figure that moved with each answer would tell the rater what the judges had said."""


def page_style() -> str:
    return page.read_assets(page.BASE_STYLE)


def page_script() -> str:
    return page.read_assets(*page.RENDERER)


class Review:
    """With `tie_breaks`, the queue is the items that raters differ on, and this rater's answer is final."""

    def __init__(self, run_dir: str | os.PathLike[str], rater: str, *, tie_breaks: bool = False) -> None:
        self.folder = Path(run_dir).expanduser()
        if not (self.folder / ITEMS).is_file():
            raise UsageError(f"{self.folder}: not a run's folder; it has no {ITEMS}")
        if not rater.strip() or ":" in rater:
            raise UsageError("--rater takes a name, with no colon")
        self.labels_path = self.folder / LABELS
        self._me = Rating("", "", rater.strip().casefold(), "tie-break" if tie_breaks else "human")
        self._log = ReviewLog(self.folder)
        self._queue = read_queue(self.folder, self._log.ids)
        self._keys = {opaque_id(self._log.secret, key): key for key in self._queue.entries}
        self._asked = self._queue.asked
        if tie_breaks:
            self._asked = [key for key in self._queue.entries if self._in_tie_break(key)]
        elif self._queue.kind == "verdicts":
            # The input's order could give away gold.
            self._asked = sorted(self._asked, key=lambda key: opaque_id(self._log.secret, key))
        self._remarks: tuple[int, list[str]] | None = None
        self._record([])

    @property
    def total(self) -> int:
        return len(self._asked)

    def state(self, key: str | None = None, note: str = "") -> dict[str, Any]:
        """What the page shows: the card for `key`, or else the first that this rater has not answered."""
        left = self._left()
        key = key or next(iter(left), None)
        done = self.total - len(left)
        card = key and self._card(key).blind()
        return {"rater": self._me.rater, "done": done, "total": self.total, "card": card, "note": note}

    def answer(self, card_id: str, choice: int, note: str = "") -> dict[str, Any]:
        """Returns the next state once the answer is on disk."""
        card = self._card_for(card_id)
        if card is None or not 0 <= choice < len(card.choices):
            raise UsageError("no such item or choice; reload the page")
        self._record([self._rating(card, card.choices[choice], note)])
        return self.state()

    def undo(self) -> dict[str, Any]:
        """Withdraw this rater's last answer, and show that item again."""
        asked = set(self._asked)
        with self._log.current():
            given = [rating for rating in self._log.given_by(self._me.signature) if rating.key in asked]
        if not given:
            return self.state()
        self._record([replace(given[-1], label=None, answer=None, note="")])
        return self.state(given[-1].key, given[-1].note)

    def export_sheet(self, path: str | os.PathLike[str]) -> int:
        """Write the items that this rater has not answered, and give their number."""
        left = self._left()
        write_sheet(Path(path).expanduser(), lambda: map(self._card, left))
        return len(left)

    def import_sheet(self, source: Any) -> int:
        """Take all of a sheet's answers as this rater's, or none if a row is wrong. Gives their number."""
        ratings = {
            card.id: self._rating(card, choice, note)
            for card, choice, note in read_sheet(source, self._card_for)
        }
        if not ratings:
            name = source if isinstance(source, str | os.PathLike) else "the sheet"
            raise InputError(f"{name}: no row has a label; fill in the label column, and save the file")
        self._record(ratings.values())
        return len(ratings)

    async def ask_model(self, judge: Any, **options: Any) -> int:
        """Have a model rate the queue. It labels nothing: where it differs, the item goes to a tie-break."""
        from jevjudge.api.grade import grade_async

        by_rubric = defaultdict(list)
        for key in self._queue.asked:
            by_rubric[self._queue.entries[key].rubric.name].append(self._queue.entries[key])
        rated = 0
        for entries in by_rubric.values():
            items = (self._queue.items[entry.row] for entry in entries)
            rows = [
                {"id": entry.key, "state": item.state, "labels": item.labels, "judgments": item.judgments}
                for entry, item in zip(entries, items, strict=True)
            ]
            with tempfile.TemporaryDirectory() as out:
                graded = await grade_async(
                    rows, cheap=judge, strong="none", rubric=entries[0].rubric, out=out, **options
                )
                if not graded.complete:
                    raise IncompleteError(f"{graded.summary['stopped']}. The same command resumes.")
                name = graded.summary["judges"]["cheap"]["name"]
                ratings = [
                    Rating(entry.key, entry.id, name, "model", row["verdict"], row["verdict"])
                    for entry, row in zip(entries, graded.verdicts, strict=True)
                    if row["verdict"] is not None
                ]
            self._record(ratings)
            rated += len(ratings)
        return rated

    def remarks_later(self, *, fresh: bool = False) -> Callable[[], list[str]]:
        """What the labels have saved and how the raters agree. The slow part needs no access to this object."""
        left = len(self._left())
        stage = (self.total - left) // _REMARKS_EVERY if left else -1
        if self._remarks and self._remarks[0] == stage and not fresh:
            return self._remarks[1].copy
        resolved = self._resolved()
        labels = {str(self._queue.entries[key].id): r.label or r.answer for key, r in resolved.items()}
        votes: dict[str, dict[str, str]] = defaultdict(dict)
        for key in self._queue.entries:
            for rating in self._ratings(key):
                if rating.role != "tie-break":
                    votes[rating.signature][key] = str(rating.vote)
        flagged = sum(resolution.needs_tie_break for resolution in resolved.values())

        def work() -> list[str]:
            trials = self._queue.trials
            remarks = [
                f"{name}: " * (len(trials) > 1) + savings(*saved_by(trials[name], labels)) for name in trials
            ]
            for (first, second), items, kappa in agreements(votes):
                figure = "undefined" if kappa is None else f"{kappa:.2f}"
                remarks.append(f"Kappa between {first} and {second}: {figure}, on {counted(items, 'item')}.")
            remarks += [f"Flagged for a tie-break: {flagged:,} (jevjudge review --tie-breaks)."] * bool(
                flagged
            )
            self._remarks = (stage, remarks)
            return remarks

        return work

    def _left(self) -> list[str]:
        with self._log.current():
            return [key for key in self._asked if self._me.signature not in self._log.standing.get(key, ())]

    def _ratings(self, key: str) -> list[Rating]:
        return list(self._log.standing.get(key, {}).values())

    def _resolved(self) -> dict[str, Resolution]:
        keys = (key for key in self._log.standing if key in self._queue.entries)
        return {key: resolution for key in keys if (resolution := resolve(self._ratings(key)))}

    def _in_tie_break(self, key: str) -> bool:
        resolution = resolve(self._ratings(key))
        return self._me.signature in self._log.standing.get(key, ()) or bool(
            resolution and resolution.needs_tie_break
        )

    def _card(self, key: str) -> Card:
        entry = self._queue.entries[key]
        ties = entry.rubric.is_pairwise and self._queue.kind != "adjudication"
        return make_card(self._log.secret, key, self._queue.items[entry.row].state, entry.rubric, ties=ties)

    def _card_for(self, card_id: str) -> Card | None:
        return self._card(self._keys[card_id]) if card_id in self._keys else None

    def _rating(self, card: Card, choice: Choice, note: str) -> Rating:
        entry = self._queue.entries[self._keys[card.id]]
        return replace(
            self._me, key=entry.key, id=entry.id, label=choice.label, answer=choice.answer, note=note
        )

    def _record(self, ratings: Iterable[Rating]) -> None:
        """Log them, then rewrite labels.jsonl, keeping any label in it that no rater here has touched."""
        with self._log.current():
            self._check_labels_file()
            self._log.append(ratings)
            rows = self._label_rows()
            if rows or self.labels_path.exists():
                write_rows(self.labels_path, rows.values(), refuse_link)

    def _check_labels_file(self) -> None:
        """Refuse a labels.jsonl in which someone wrote what a rewrite would lose."""
        refuse_link(self.labels_path)
        if not self.labels_path.exists() or is_as_written(self.labels_path):
            return
        kept = self._label_rows()
        for where, row in read_rows(self.labels_path):
            if not row.items() <= kept.get(str(row.get("id")), {}).items():
                raise InputError(
                    f"{where}: review did not write this row, and would replace it. "
                    "Move the file; the answers given here are safe in the log"
                )

    def _label_rows(self) -> dict[str, dict[str, Any]]:
        rows = {name: label.row(name) for name, label in self._queue.earlier.items()}
        if self.labels_path.exists():
            found = {str(row.get("id")): row for _, row in read_rows(self.labels_path)}
            # Only a row that this log wrote for this very text goes; it returns unless it was withdrawn.
            rated = (self._queue.entries.get(key) for key in self._log.standing)
            ours = {(str(entry.id), entry.digest) for entry in rated if entry}
            rows |= {
                name: row
                for name, row in found.items()
                if "ratings" not in row or (name, row.get("text_digest")) not in ours
            }
        for key, resolution in self._resolved().items():
            rows[str(self._queue.entries[key].id)] = self._label_row(key, resolution)
        return rows

    def _label_row(self, key: str, resolution: Resolution) -> dict[str, Any]:
        entry, ratings = self._queue.entries[key], self._ratings(key)
        named = self._queue.comparing and entry.rubric.is_pairwise
        words: dict[str | None, str] = dict(zip("AB", VERSIONS, strict=True)) if named else {}
        label = resolution.label
        if label is None and resolution.answer in INDECISIVE and self._queue.kind != "adjudication":
            label = resolution.answer
        row = {"format": _FORMAT} | Label(words.get(label, label), entry.digest, queued=True).row(entry.id)
        row["answer"] = words.get(resolution.answer, resolution.answer)
        row["ratings"] = {rating.signature: words.get(rating.answer, rating.answer) for rating in ratings}
        if notes := {rating.signature: rating.note for rating in ratings if rating.note}:
            row["notes"] = notes
        return row | ({"needs_tie_break": True} if resolution.needs_tie_break else {})
