"""A small file that would unpack to gigabytes is refused, and an honest large one is read."""

import gzip
import io
import json
import random
import struct
import subprocess
import sys
import zipfile
import zlib

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from jevjudge.inputs.sources import Source

resource = pytest.importorskip("resource")
MEGABYTE = 1 << 20
MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def repeated(value, count):
    return pa.DictionaryArray.from_arrays(pa.repeat(pa.scalar(0, pa.int32()), count), [value])


def in_one_list(values):
    return pa.ListArray.from_arrays([0, len(values)], values)


def parquet(response, **options):
    file = io.BytesIO()
    table = pa.table({"prompt": repeated("p", len(response)), "response": response})
    pq.write_table(table, file, compression="zstd", store_schema=False, **options)
    return file.getvalue()


def shared_prefixes():
    text = pa.array(["x" * MEGABYTE] * 20)
    encoding = {"response": "DELTA_BYTE_ARRAY"}
    return parquet(pa.chunked_array([text] * 100), use_dictionary=["prompt"], column_encoding=encoding)


def zipped(members, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)
    return file.getvalue()


def xlsx(rows, *, text="x", after="", names=1, part="worksheets/sheet1.xml", claimed=1):
    header = "".join(f'<c t="inlineStr"><is><t>{name}</t></is></c>' for name in ("prompt", "response"))
    sheets = "".join(f'<sheet name="S{n}" sheetId="{n + 1}" r:id="a"/>' for n in range(names))
    return zipped(
        {
            "_rels/.rels": f'<Relationships><Relationship Id="w" Type="{LINKS}/officeDocument" '
            'Target="xl/workbook.xml"/></Relationships>',
            "xl/workbook.xml": f'<workbook {MAIN} xmlns:r="{LINKS}"><sheets>{sheets}</sheets></workbook>',
            "xl/_rels/workbook.xml.rels": f'<Relationships><Relationship Id="a" Type="{LINKS}/worksheet" '
            f'Target="{part}"/></Relationships>',
            "xl/sharedStrings.xml": f'<sst {MAIN} uniqueCount="{claimed}"><si><t>{text}</t></si></sst>',
            f"xl/{part}": f"<worksheet {MAIN}><sheetData><row>{header}</row>{rows}</sheetData>{after}</worksheet>",
        }
    )


def merged(*ranges):
    return "<mergeCells>" + "".join(f'<mergeCell ref="{cells}"/>' for cells in ranges) + "</mergeCells>"


def understated_sample():
    """Its header and checksum are those of the first two bytes."""
    data = bytearray(zipped({"header.json": "{}", "samples/1.json": b"{}" + b" " * (300 * MEGABYTE)}))
    entry = data.rindex(b"PK\x01\x02")
    struct.pack_into("<I", data, entry + 16, zlib.crc32(b"{}"))
    struct.pack_into("<I", data, entry + 24, 2)
    return bytes(data)


ROW = '<row><c t="s"><v>0</v></c><c t="s"><v>0</v></c></row>'
LAST_ROW = '<row r="200000"><c><v>1</v></c><c><v>1</v></c></row>'
TINY = b"{}," * 30_000_000
BOMBS = {
    "dictionary.parquet": lambda: parquet(repeated("x" * MEGABYTE, 4000)),
    "list-of-texts.parquet": lambda: parquet(in_one_list(repeated("x" * MEGABYTE, 4000))),
    "list-of-nulls.parquet": lambda: parquet(in_one_list(pa.nulls(50_000_000, pa.bool_()))),
    "many-rows.parquet": lambda: parquet(repeated("x", 10_000_000)),
    "prefixes.parquet": shared_prefixes,
    "dictionary.parquet.gz": lambda: gzip.compress(parquet(repeated("x" * MEGABYTE, 4000))),
    "wrapped.json.gz": lambda: gzip.compress(b'{"data": [' + TINY + b"{}]}"),
    "wide-text.json.gz": lambda: gzip.compress('{"a": "😀'.encode() + b"x" * (250 * MEGABYTE) + b'"}'),
    "one-row.jsonl.gz": lambda: gzip.compress(b'{"prompt":"\\\\","response":[' + TINY[:30_000_000] + b"{}]}"),
    "tiny-rows.jsonl.gz": lambda: gzip.compress(b'{"prompt":"a","response":"b"}\n' * 8_000_000),
    "wide.csv.gz": lambda: gzip.compress(b"prompt,response" + b"," * 30_000_000),
    "stored.eval.gz": lambda: gzip.compress(
        zipped({"header.json": b" " * (200 * MEGABYTE)}, zipfile.ZIP_STORED)
    ),
    "tiny-values.eval": lambda: zipped({"header.json": "{}", "samples/1.json": b'{"a": [' + TINY + b"{}]}"}),
    "understated.eval": understated_sample,
    "shared-strings.xlsx": lambda: xlsx(ROW * 100_000, text="x" * 30_000),
    "merged-text.xlsx": lambda: xlsx(
        ROW + LAST_ROW, text="x" * 30_000, after=merged("A2:A200000", "B2:B200000")
    ),
    "many-merges.xlsx": lambda: xlsx(ROW + LAST_ROW, after=merged(*["A2:A200000"] * 50_000)),
    "far-cell.xlsx": lambda: xlsx("<row><c t='n' r='XFD5000'><v>1</v></c></row>", part="worksheets/a.png"),
    "one-sheet-many-names.xlsx": lambda: xlsx(ROW + LAST_ROW, names=500),
    "claimed-strings.xlsx": lambda: xlsx(ROW, claimed=4_000_000_000),
}


def limit_memory_disk_and_work():
    resource.setrlimit(resource.RLIMIT_DATA, (1000 * MEGABYTE,) * 2)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50 * MEGABYTE,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


@pytest.mark.parametrize("name", BOMBS)
def test_a_small_file_that_blows_up_is_refused(tmp_path, name):
    (tmp_path / name).write_bytes(BOMBS[name]())
    command = [
        "-m",
        "jevjudge",
        "grade",
        name,
        "--task",
        "score",
        "--cheap",
        "typesafe:jev-1.14.0",
        "--dry-run",
    ]
    done = subprocess.run(
        [sys.executable, *command],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=limit_memory_disk_and_work,
    )
    assert done.returncode == 2, done.stderr
    assert name in done.stderr and ("limit" in done.stderr or "damaged" in done.stderr)


def read(path):
    return [row for _, row in Source(path, lambda name: name in ("prompt", "response")).rows()]


def test_separators_inside_text_are_not_values(tmp_path):
    rows = [{"prompt": str(number), "response": '\\", [{' * 5000 + "\\"} for number in range(300)]
    (path := tmp_path / "a.json.gz").write_bytes(gzip.compress(json.dumps(rows).encode()))
    assert read(path) == rows


def test_a_workbook_with_shared_and_merged_cells_is_read(tmp_path):
    (path := tmp_path / "a.xlsx").write_bytes(xlsx(ROW * 5000, text="x" * 2000, after=merged("A2:A900000")))
    assert read(path) == [{"prompt": "x" * 2000, "response": "x" * 2000}] * 5000


@pytest.mark.parametrize("options", [{}, {"use_dictionary": False}, {"row_group_size": 7000}])
def test_parquet_of_every_kind_of_column_is_read(tmp_path, options):
    rng = random.Random(0)
    texts = [rng.randbytes(60).hex() for _ in range(20_000)]
    table = pa.table(
        {
            "prompt": pa.array(texts, pa.large_string()),
            "response": pa.array(texts, pa.string_view()),
            "group": repeated("billing", len(texts)),
            "messages": [[{"role": "user", "content": text}] for text in texts],
            "meta": pa.array([[("key", text)] for text in texts], pa.map_(pa.string(), pa.string())),
            "json": pa.array(['"a"'] * len(texts), pa.json_()),
            "pair": pa.array([["a", "b"]] * len(texts), pa.list_(pa.string(), 2)),
            "a.b": pa.nulls(len(texts), pa.string()),
            "price": pa.array([1] * len(texts), pa.decimal128(20, 2)),
        }
    )
    pq.write_table(table, path := tmp_path / "a.parquet", **options)
    assert [row["messages"][0]["content"] for row in read(path)] == texts
