"""Parquet files, measured before they are decoded.

A file's own sizes count a repeated value once, however many rows it fills.
"""

from collections import Counter
from collections.abc import Iterator
from typing import IO, Any

from jevjudge.core.errors import InputError
from jevjudge.inputs.formats.expansion import check_expansion, check_values
from jevjudge.inputs.formats.structs import without_padding
from jevjudge.inputs.values import MAX_ROW_SIZE, MEGABYTE, Row

_MOST_ROWS_AT_ONCE = 256
_ROWS_MEASURED_AT_ONCE = 8192
_REPEATING_ENCODINGS = frozenset({"RLE_DICTIONARY", "PLAIN_DICTIONARY", "DELTA_BYTE_ARRAY"})


def parquet_rows(stream: IO[bytes], name: str, size: int, counts: Counter[str]) -> Iterator[Row]:
    import pyarrow

    try:
        table = _open(stream)
        for group, rows in enumerate(_Measurer(stream, table.metadata, name, size).batch_sizes()):
            for batch in table.iter_batches(rows, [group], use_threads=False):
                yield from without_padding(batch.to_pylist(), batch.schema, counts)
    except pyarrow.ArrowException as error:
        raise InputError(f"{name}: not a readable Parquet file ({error})") from None


def _open(stream: IO[bytes], **options: Any) -> Any:
    import pyarrow.parquet

    return pyarrow.parquet.ParquetFile(stream, buffer_size=MEGABYTE, pre_buffer=False, **options)


class _Measurer:
    """Adds up what a file decodes to, and stops at the first limit passed."""

    def __init__(self, stream: IO[bytes], metadata: Any, name: str, size: int) -> None:
        self._name, self._size = name, size
        self._groups = [metadata.row_group(group) for group in range(metadata.num_row_groups)]
        self._columns = [metadata.schema.column(column) for column in range(metadata.num_columns)]
        texts = [at for at, column in enumerate(self._columns) if column.physical_type == "BYTE_ARRAY"]
        self._plain = _open(stream, metadata=metadata).reader
        self._coded = _open(
            stream, metadata=metadata, read_dictionary=texts, arrow_extensions_enabled=False
        ).reader
        self._bytes = 0

    def batch_sizes(self) -> list[int]:
        """For each row group, how many rows fit in memory together."""
        self._check_metadata()
        sizes = []
        for number, group in enumerate(self._groups):
            widest_row = sum(self._measure(number, column) for column in range(len(self._columns)))
            average_row = group.total_byte_size // max(group.num_rows, 1)
            sizes.append(_rows_that_fit(max(widest_row, average_row), _MOST_ROWS_AT_ONCE))
        return sizes

    def _check_metadata(self) -> None:
        """A null is a value, as is each list or object around one. Every row repeats the columns' names."""
        values = sum(group.num_rows for group in self._groups)
        for group in self._groups:
            for at, column in enumerate(self._columns):
                chunk = group.column(at)
                depth = column.path.count(".") + 1 - 2 * column.max_repetition_level
                values += chunk.num_values * max(depth, 1 + column.max_repetition_level)
                check_values(self._name, self._size, values)
                self._add(
                    chunk.total_uncompressed_size + chunk.num_values * (len(column.path) + column.length)
                )
        check_values(self._name, self._size, values)

    def _measure(self, group: int, column: int) -> int:
        """Count the text that one column's encoding repeats. Gives the most that a row was seen to hold."""
        chunk = self._groups[group].column(column)
        if chunk.physical_type != "BYTE_ARRAY" or not chunk.num_values:
            return int(self._columns[column].length)
        if _REPEATING_ENCODINGS.isdisjoint(chunk.encodings):
            return 0
        if "DELTA_BYTE_ARRAY" not in chunk.encodings and self._stays_coded(column):
            return self._measure_dictionary(group, column)
        return self._measure_by_decoding(group, column, chunk.total_uncompressed_size)

    def _stays_coded(self, column: int) -> bool:
        """Arrow decodes some kinds of text, such as JSON, even when asked for the dictionary."""
        empty = self._coded.read_row_groups([], column_indices=[column], use_threads=False)
        return hasattr(_leaf(empty.column(0).combine_chunks()), "dictionary")

    def _measure_dictionary(self, group: int, column: int) -> int:
        import pyarrow.compute

        longest, entries = 0, None
        for texts in _leaves(self._coded, group, column, _ROWS_MEASURED_AT_ONCE):
            lengths = pyarrow.compute.binary_length(texts.dictionary)
            self._add(pyarrow.compute.sum(lengths.take(texts.indices)).as_py() or 0)
            longest = max(longest, pyarrow.compute.max(lengths).as_py() or 0)
            # A dictionary that grows means that the writer gave it up, and stored the other values in full.
            if entries and len(lengths) > entries:
                break
            entries = len(lengths)
        return longest

    def _measure_by_decoding(self, group: int, column: int, stored: int) -> int:
        """In batches that would fit even if each value were as long as all that is stored."""
        longest, rows = 0, _rows_that_fit(stored, _ROWS_MEASURED_AT_ONCE)
        chunk, count = self._groups[group].column(column), self._groups[group].num_rows
        if (per_row := chunk.num_values // max(count, 1)) > _MOST_ROWS_AT_ONCE:
            # A list is decoded whole, so a long one can only be judged by its worst case.
            check_expansion(self._name, self._size, per_row * stored)
        for texts in _leaves(self._plain, group, column, max(1, rows // max(per_row, 1))):
            self._add(texts.nbytes)
            longest = max(longest, texts.nbytes // rows)
        return longest

    def _add(self, count: int) -> None:
        self._bytes += count
        check_expansion(self._name, self._size, self._bytes)


def _rows_that_fit(row_size: int, most: int) -> int:
    return max(1, min(most, MAX_ROW_SIZE // max(row_size, 1)))


def _leaves(reader: Any, group: int, column: int, rows: int) -> Iterator[Any]:
    for batch in reader.iter_batches(rows, [group], column_indices=[column], use_threads=False):
        yield _leaf(batch.column(0))


def _leaf(values: Any) -> Any:
    """One column's values, out of the lists and objects that hold them."""
    if hasattr(values, "storage"):
        return _leaf(values.storage)
    if hasattr(values, "values"):
        return _leaf(values.values)
    return _leaf(values.field(0)) if values.type.num_fields else values
