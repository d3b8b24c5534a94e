"""A set's labelled items: read, sampled, split and laid out in columns."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from jevjudge.core.dataset import Dataset
from jevjudge.core.errors import InputError, UsageError
from jevjudge.core.item import Item
from jevjudge.core.request import TIE
from jevjudge.core.rubric import Rubric, built_in, load_rubric
from jevjudge.core.settings import Settings
from jevjudge.core.spool import Spool
from jevjudge.inputs import read_items
from jevjudge.routing.columns import Mask
from jevjudge.workflows.panel import named_rubrics
from jevjudge.workflows.study import generated
from jevjudge.workflows.study.columns import Rows
from jevjudge.workflows.study.design import Source, StudySet
from jevjudge.workflows.study.human_labels import HumanLabels
from jevjudge.workflows.study.manifest import Entry, Manifest, digest
from jevjudge.workflows.study.profile import MOST_GROUPS
from jevjudge.workflows.study.sampling import Candidate, balanced_sample, split
from jevjudge.workflows.study.style import STYLES
from jevjudge.workflows.table import Table


class _Member(NamedTuple):
    row: int
    """In its source."""
    id: str
    digest: str
    candidate: Candidate
    style: tuple[int, int]
    labels: list[str] | None


@dataclass(frozen=True)
class Cohort:
    design: StudySet
    table: Table
    rows: Rows
    candidates: list[Candidate]
    """With the workload as the group, for drawing the probes' items."""
    sources: list[str]
    notes: list[str]
    columns: dict[str, dict[str, str]]


@dataclass(frozen=True)
class Gatherer:
    """What all the sets of a study share."""

    settings: Settings
    manifest: Manifest
    labels: HumanLabels
    reads_text: bool
    replays: bool

    def gather(self, design: StudySet) -> Cohort:
        rubrics = self._rubrics(design)
        items, names, notes = Spool(), [], []
        members: list[_Member] = []
        splits: list[str] = []
        workloads: list[str] = []
        columns: dict[str, dict[str, str]] = {}
        for source in design.sources:
            dataset = self._read(source, rubrics)
            rubrics, prefix = dataset.rubrics, source.name or design.name
            columns |= {} if source.generate else dataset.columns
            labelled = list(self._labelled(dataset, prefix))
            name = source.generate or ", ".join(dataset.sources)
            key = "/".join(filter(None, (design.name, source.name))) or "data"
            was_frozen = key in self.manifest.sources
            judged = self._judged(labelled, dataset, name)
            chosen = self._choose(judged, source, key, name)
            for member, part in chosen:
                item = dataset.items[member.row]
                item.id = member.id if prefix else item.id
                item.gold = member.candidate.gold
                items.append(item)
                members.append(member)
                splits.append(part)
                workloads.append(source.name if len(design.sources) > 1 else member.candidate.group)
            names.append(name)
            notes += dataset.notes + _left_out_notes(name, len(dataset.items), len(labelled), len(judged))
            if len(chosen) < len(judged):
                notes.append(_sample_note(name, [member for member, _ in chosen], len(judged)))
            if was_frozen and source.sample not in (None, len(chosen)):
                notes.append(
                    f"{name}: {self.manifest.path} fixes the sample at {len(chosen):,} items, so none of "
                    f"{source.sample:,} was drawn. Name a new manifest to draw one."
                )
        assert rubrics is not None
        has_ties = any(member.candidate.gold == TIE for member in members)
        table = Table(items, rubrics[0].with_ties(True) if has_ties else rubrics[0], replayed=self.replays)
        rows = self._rows(table, members, splits, workloads)
        candidates = [m.candidate._replace(group=w) for m, w in zip(members, workloads, strict=True)]
        if (groups := len(table.group_names)) > MOST_GROUPS:
            notes.append(f"Of {groups:,} groups, only the {MOST_GROUPS} largest are shown on their own.")
        return Cohort(design, table, rows, candidates, names, notes, columns)

    def _rubrics(self, design: StudySet) -> list[Rubric] | None:
        if design.rubric:
            return [load_rubric(design.rubric)]
        rubrics = [built_in(design.task)] if design.task else named_rubrics(self.settings)
        if rubrics and len(rubrics) > 1:
            raise UsageError("a row has one gold label, so a study takes one rubric; run it once for each")
        return rubrics

    def _read(self, source: Source, rubrics: list[Rubric] | None) -> Dataset:
        if source.generate is None:
            return read_items(source.data, self.settings, rubrics, needs_text=self.reads_text)
        rows = generated.generate(source.generate, source.sample, self.settings.seed)
        return read_items(rows, Settings(), rubrics or [built_in(generated.TASKS[source.generate])])

    def _labelled(self, dataset: Dataset, prefix: str) -> Iterator[_Member]:
        """A row without gold takes its human label as gold."""
        start = f"{prefix}/" if prefix else ""
        skewed = self.labels.are_skewed(f"{start}{item.id}" for item in dataset.items if item.gold is None)
        for row, item in enumerate(dataset.items):
            item.id = f"{start}{item.id}"
            human = self.labels.match(item, dataset.rubrics[0], skewed=skewed)
            item.gold = item.gold or human
            if item.gold is not None and not item.unjudgeable:
                cluster = f"id {item.id}" if item.cluster is None else f"cluster {item.cluster}"
                candidate = Candidate(cluster, item.group or "", item.gold)
                yield _Member(row, item.id, digest(item), candidate, _style(item), item.labels)

    def _judged(self, labelled: list[_Member], dataset: Dataset, name: str) -> list[_Member]:
        """Without the rows that `grade` decides with no call. A recording stays as recorded."""
        settled = Table(dataset.items, dataset.rubrics[0], replayed=self.replays).settled
        judged = [
            m for m in labelled if not settled[m.row] or (self.replays and dataset.items[m.row].judgments)
        ]
        if labelled and not judged:
            raise InputError(
                f"{name}: every labelled row has a blank answer or identical ones, so none needs a judge"
            )
        return judged

    def _choose(
        self, labelled: list[_Member], source: Source, key: str, name: str
    ) -> list[tuple[_Member, str]]:
        """The sample and its splits: as the manifest has them, or drawn now and added to it."""
        if not labelled:
            raise InputError(
                f"{name}: no row has a gold label; add `gold`, --map gold=COLUMN or --labels FILE"
                + "".join(f". {note.rstrip('.')}" for note in self.labels.left_out())
            )
        seed = self.settings.seed
        if key in self.manifest.sources:
            self.manifest.check(key, {member.id: member.digest for member in labelled})
        else:
            if source.sample:
                drawn = balanced_sample([m.candidate for m in labelled], source.sample, seed, "sample")
                if not drawn:
                    raise UsageError(f"{name}: a sample of {source.sample} cannot hold one question's items")
                labelled = [labelled[row] for row in drawn]
            parts = split([m.candidate for m in labelled], seed, source.selection, source.held_out)
            self.manifest.sources[key] = {
                m.id: Entry(p, m.digest) for m, p in zip(labelled, parts, strict=True)
            }
        entries = self.manifest.sources[key]
        return [(member, entries[member.id].split) for member in labelled if member.id in entries]

    def _rows(self, table: Table, members: list[_Member], splits: list[str], workloads: list[str]) -> Rows:
        rubric = table.rubric
        for member in members:
            if member.candidate.gold not in table.numbers:
                raise InputError(
                    f"row with id {member.id!r}: its gold {member.candidate.gold!r} is not among the labels "
                    f"of the rubric {rubric.name!r}; name the right one with --task or --rubric"
                )
        gold = np.array([table.numbers[member.candidate.gold] for member in members])
        offered = self._offered(table, members)
        offered[np.arange(len(gold)), gold] = True
        ranked = "pair" if rubric.is_pairwise else "best-of" if rubric.is_best_of else None
        return Rows(
            labels=tuple(table.labels),
            shape=ranked or ("score" if rubric.kind == "score" else "label"),
            seed=self.settings.seed,
            confidence=self.settings.confidence,
            ids=np.array(table.ids, dtype=object),
            gold=gold,
            offered=offered,
            cluster=table.cluster,
            group=np.array([member.candidate.group for member in members], dtype=object),
            workload=np.array(workloads, dtype=object),
            split=np.array(splits),
            style=np.array([member.style for member in members]),
        )

    def _offered(self, table: Table, members: list[_Member]) -> Mask:
        if table.rubric.is_best_of:
            return np.arange(len(table.labels)) < table.candidates[:, None]
        own = (None if self.reads_text else member.labels for member in members)
        return np.array(
            [[label in (labels or table.rubric.labels) for label in table.labels] for labels in own]
        )


def _style(item: Item) -> tuple[int, int]:
    right, wrong = item.meta.get("chosen_style", -1), item.meta.get("rejected_style", -1)
    known = range(len(STYLES))
    return (known.index(right), known.index(wrong)) if right in known and wrong in known else (-1, -1)


def _left_out_notes(name: str, rows: int, labelled: int, judged: int) -> list[str]:
    notes = [f"{name}: {rows - labelled:,} rows have no gold label and are left out."] * (labelled < rows)
    if judged < labelled:
        notes.append(
            f"{name}: {labelled - judged:,} rows with a blank answer or identical ones are left out. "
            "grade decides those with no judge, and counts them in its accuracy."
        )
    return notes


def _sample_note(name: str, chosen: list[_Member], available: int) -> str:
    """Gives the mix that was reached, since a small group or a rare label runs out."""
    mixes = []
    for kind in ("group", "gold"):
        sizes = Counter(getattr(member.candidate, kind) for member in chosen).values()
        if len(sizes) > 1:
            span = f"{min(sizes):,}" + f" to {max(sizes):,}" * (min(sizes) < max(sizes))
            mixes.append(f", {span} of each {'gold label' if kind == 'gold' else kind}")
    return (
        f"{name}: {len(chosen):,} of {available:,} items{''.join(mixes)}. "
        "The overall figures follow that mix, which may not be the data's."
    )
