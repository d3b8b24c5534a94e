"""The frozen sample: which items a study used, in which split, and a digest of each."""

from pathlib import Path
from typing import NamedTuple

import orjson
import xxhash

from jevjudge.core.atomic import whole_file
from jevjudge.core.documents import read_document
from jevjudge.core.errors import InputError
from jevjudge.core.item import Item
from jevjudge.workflows.study.columns import HELD_OUT, SELECTION, SPARE, Figures

_FORMAT = 1


class Entry(NamedTuple):
    split: str
    digest: str


def digest(item: Item) -> str:
    return xxhash.xxh3_64_hexdigest(orjson.dumps([item.state, item.gold], option=orjson.OPT_SORT_KEYS))


class Manifest:
    """For each source, its entries by item id. A source that the file has is replayed; others are added."""

    def __init__(self, path: Path | None) -> None:
        if path and path.suffix.lower() != ".json":
            raise InputError(f"{path}: a manifest's name must end in .json")
        self.path = path
        self.sources: dict[str, dict[str, Entry]] = _read(path) if path and path.exists() else {}
        self._frozen = len(self.sources)

    def freeze(self) -> None:
        """Write what has been drawn to the user's file, before any call is made."""
        if self.path and len(self.sources) > self._frozen:
            if self.path.exists(follow_symlinks=False) and read_document(self.path).keys() != {
                "format",
                "sources",
            }:
                raise InputError(
                    f"{self.path} is not as a study wrote it and would be replaced; name a new manifest"
                )
            with whole_file(self.path.resolve()) as file:
                file.write(orjson.dumps(self.to_dict(), option=orjson.OPT_INDENT_2))

    def to_dict(self) -> Figures:
        sources = {
            name: {item_id: entry._asdict() for item_id, entry in entries.items()}
            for name, entries in self.sources.items()
        }
        return {"format": _FORMAT, "sources": sources}

    def check(self, source: str, found: dict[str, str]) -> None:
        """Refuse data whose items, by their digests in `found`, are no longer those that were frozen."""
        for item_id, entry in self.sources[source].items():
            if found.get(item_id) != entry.digest:
                fate = "has changed" if item_id in found else "is missing"
                raise InputError(
                    f"{self.path}: item {item_id!r} of {source} {fate} since the sample was frozen. "
                    "Restore the data, or name a new manifest to draw a new sample"
                )


def _read(path: Path) -> dict[str, dict[str, Entry]]:
    contents = read_document(path)
    if contents.get("format", _FORMAT) != _FORMAT:
        raise InputError(f"{path}: this manifest's format is newer than this jevjudge; upgrade jevjudge")
    try:
        sources = {
            name: {item_id: Entry(**entry) for item_id, entry in entries.items()}
            for name, entries in contents["sources"].items()
        }
    except KeyError, TypeError, AttributeError:
        raise InputError(f"{path}: not a manifest that a study wrote") from None
    if any(
        e.split not in (SELECTION, HELD_OUT, SPARE) for entries in sources.values() for e in entries.values()
    ):
        raise InputError(f"{path}: a split must be {SELECTION}, {HELD_OUT} or {SPARE}")
    return sources
