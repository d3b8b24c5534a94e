"""Whatever holds rows: a file, shards, a Hugging Face name, a frame, a table or an iterable."""

import codecs
import io
import os
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from compression import zstd
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from jevjudge.core.errors import InputError, import_extra
from jevjudge.core.item import Json
from jevjudge.core.text import printable
from jevjudge.inputs.formats import archives
from jevjudge.inputs.formats.documents import wrapped_rows
from jevjudge.inputs.formats.json_text import json_values
from jevjudge.inputs.formats.structs import without_padding
from jevjudge.inputs.formats.tables import IsColumn, csv_rows, sheet_rows
from jevjudge.inputs.shards import format_suffix, shards_of
from jevjudge.inputs.values import MEGABYTE, NumberedRows, RowError, plain, quoted

_HUB = "hf:"
_FRAME_BATCH = 256
_SHARD_SPAN = 1 << 40
"""A row's number is its shard's position times this, plus its number in the shard."""


class Source:
    """Numbered rows of plain JSON values.

    Attributes:
        counts: How many rows or cells were changed or left out, by what is to be said of them.
        flat: Whether cells hold only text, so that lists come written out. Known once a row is read.
        has_sheets: Whether several sheets hold rows, so that `sheet` chose one. Known at the same time.
    """

    def __init__(self, given: Any, is_column: IsColumn, role: str = "data", sheet: str | None = None) -> None:
        self._given, self._is_column = given, is_column
        self._is_named = isinstance(given, str | os.PathLike)
        self.name = printable(plain(os.fspath(given))) if self._is_named else role
        self.flat = self.has_sheets = False
        self.counts: Counter[str] = Counter()
        self._sheet = sheet
        self._unit = "row"
        self._shards: list[Source] = []

    def can_be_read_again(self) -> bool:
        if not self._is_named:
            return not isinstance(self._given, Iterator)
        path = Path(self._given).expanduser()
        return not (path.is_fifo() or path.is_char_device() or path.is_socket())

    def where(self, number: int) -> str:
        return self.place(number) if self._shards else f"{self.name}, {self.place(number)}"

    def place(self, number: int) -> str:
        """Where a row is within the source, such as `line 3`."""
        shard, number = divmod(number, _SHARD_SPAN)
        return self._shards[shard].where(number) if self._shards else f"{self._unit} {number}"

    def error(self, number: int, cause: object) -> InputError:
        return InputError(f"{self.where(number)}: {cause}")

    def rows(self) -> NumberedRows:
        if not self._is_named:
            return self._objects(self._in_memory(self._given))
        if isinstance(self._given, str) and self._given.startswith(_HUB):
            return self._objects(self._in_memory(self._from_hub(self._given)))
        path = Path(self._given).expanduser()
        try:
            self._shards = [Source(shard, self._is_column) for shard in shards_of(path, self.name)]
        except OSError as error:
            raise InputError(f"{self.name}: {error.strerror}") from None
        return self._sharded() if self._shards else self._file(path)

    def _sharded(self) -> NumberedRows:
        for position, shard in enumerate(self._shards):
            shard.counts = self.counts
            for number, row in shard.rows():
                self.flat = shard.flat
                yield position * _SHARD_SPAN + number, row

    def _objects(self, rows: Iterable[Any]) -> NumberedRows:
        for number, row in enumerate(rows, 1):
            try:
                row = plain(row)
            except RowError as error:
                raise self.error(number, error) from None
            if not isinstance(row, dict):
                raise self._not_a_row(number, row)
            yield number, row

    def _not_a_row(self, number: int, value: Json) -> InputError:
        return self.error(number, f"a row is an object with named fields, not {quoted(value)}")

    def _in_memory(self, given: Any) -> Iterable[Any]:
        if hasattr(given, "iloc") and hasattr(given, "columns"):
            return self._frame_rows(given)
        if hasattr(given, "iter_rows"):
            return given.iter_rows(named=True)
        if hasattr(given, "to_batches"):
            rows = chain.from_iterable(batch.to_pylist() for batch in given.to_batches(_FRAME_BATCH))
            return without_padding(rows, given.schema, self.counts)
        if schema := getattr(getattr(given, "features", None), "arrow_schema", None):
            return without_padding(given, schema, self.counts)
        if isinstance(given, Mapping):
            if any(hasattr(part, "features") for part in given.values()):
                return self._in_memory(self._only_split(given, "pass one of them"))
            return wrapped_rows(next(self._objects([given]))[1], self._is_column, self.counts) or [given]
        if isinstance(given, Iterable) and not isinstance(given, bytes | io.IOBase):
            return given
        raise InputError(
            f"{self.name}: expected a path, a list of dicts, a frame or a dataset, not {type(given).__name__}"
        )

    def _frame_rows(self, frame: Any) -> Iterator[Any]:
        if frame.columns.has_duplicates:
            repeated = str(frame.columns[frame.columns.duplicated()][0])
            raise InputError(f"{self.name}: several columns are named {quoted(repeated)}; rename one")
        if any(name is not None and name not in frame.columns for name in frame.index.names):
            frame = frame.reset_index()
        for start in range(0, len(frame), _FRAME_BATCH):
            yield from frame.iloc[start : start + _FRAME_BATCH].to_dict("records")

    def _only_split(self, splits: Mapping[str, Any], remedy: str) -> Iterable[Any]:
        if len(splits) != 1:
            raise InputError(f"{self.name}: it has the splits {', '.join(splits)}; {remedy}")
        return next(iter(splits.values()))

    def _from_hub(self, address: str) -> Iterable[Any]:
        """`hf:NAME[:CONFIG][:SPLIT]`. A lone qualifier is a config if the dataset has one so named."""
        datasets = import_extra("datasets", "datasets", "Reading a Hugging Face dataset by name")
        name, *qualifiers = address.removeprefix(_HUB).split(":")
        if not name or len(qualifiers) > 2:
            raise InputError(f"{self.name}: expected hf:NAME[:CONFIG][:SPLIT]")
        try:
            if len(qualifiers) == 1 and qualifiers[0] not in datasets.get_dataset_config_names(name):
                qualifiers.insert(0, "")
            config, split = [*qualifiers, "", ""][:2]
            loaded = datasets.load_dataset(name, config or None, split=split or None)
        except (
            Exception
        ) as error:  # The library raises a dozen unrelated types for a name that it cannot load.
            raise InputError(f"{self.name}: could not be loaded ({error})") from None
        if split:
            return loaded
        # RewardBench publishes its benchmark as `filtered`, beside the `raw` rows that it was cut from.
        return loaded["filtered"] if "filtered" in loaded else self._only_split(loaded, "add :SPLIT")

    def _file(self, path: Path) -> NumberedRows:
        try:
            with path.open("rb", buffering=MEGABYTE) as file:
                size = os.fstat(file.fileno()).st_size
                stream: Any = file
                if stream.peek(2).startswith(b"\x1f\x8b"):
                    stream = io.BufferedReader(archives.Gunzipped(file, self.name, size), MEGABYTE)
                yield from self._by_format(stream, stream.peek(8)[:4096], format_suffix(path), size)
        except (EOFError, zlib.error, zstd.ZstdError, zipfile.BadZipFile, NotImplementedError) as error:
            raise InputError(f"{self.name}: the file is damaged or cut short ({error})") from None
        except OSError as error:
            raise InputError(f"{self.name}: {error.strerror or error}") from None

    def _by_format(self, stream: IO[bytes], start: bytes, suffix: str, size: int) -> NumberedRows:
        if start.startswith((b"PAR1\x15", b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return self._binary(stream if stream.seekable() else io.BytesIO(stream.read()), start, size)
        if start.startswith(b"version https://git-lfs"):
            raise InputError(f"{self.name}: this is a Git LFS pointer, not the data; run git lfs pull")
        if suffix in (".parquet", ".xlsx", ".eval") and start:
            raise InputError(f"{self.name}: it is not the {suffix} file that its name says")
        self._unit = "line"
        opens_json = start.removeprefix(codecs.BOM_UTF8).lstrip().startswith((b"{", b"["))
        if suffix in (".json", ".jsonl", ".ndjson") or (opens_json and suffix not in (".csv", ".tsv")):
            return self._json(json_values(stream, self.name))
        self.flat = True
        return csv_rows(stream, self.name, self._is_column, self.counts)

    def _binary(self, stream: IO[bytes], start: bytes, size: int) -> NumberedRows:
        if start.startswith(b"PAR1"):
            return self._objects(archives.parquet_rows(stream, self.name, size, self.counts))
        members = archives.zip_members(stream, self.name, size) if start.startswith(b"PK") else []
        if "header.json" in members or "_journal/start.json" in members:
            return enumerate(archives.inspect_samples(stream, self.name), 1)
        self.flat = True
        rows, self.has_sheets = sheet_rows(stream, self.name, self._is_column, self._sheet, self.counts)
        if self.has_sheets:
            self.name = f"{self.name} ({self._sheet})"
        return rows

    def _json(self, values: Iterator[tuple[int, Json]]) -> NumberedRows:
        head = list(islice(values, 2))
        if (
            len(head) == 1
            and isinstance(head[0][1], dict)
            and (rows := wrapped_rows(head[0][1], self._is_column, self.counts))
        ):
            self._unit = "row"
            values, head = enumerate(rows, 1), []
        elif len(head) == 2 and head[0][0] == head[1][0]:
            self._unit = "row"
            values, head = enumerate((value for _, value in chain(head, values)), 1), []
        for numbered in chain(head, values):
            if type(numbered[1]) is not dict:
                raise self._not_a_row(*numbered)
            yield numbered
