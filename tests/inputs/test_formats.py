import csv
import gzip
import io
import json
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from jevjudge.core.errors import InputError
from jevjudge.inputs import read_labels, read_rows
from jevjudge.inputs.formats import expansion, json_text, tables
from jevjudge.inputs.values import MAX_DEPTH, MAX_ROW_SIZE
from tests.inputs.helpers import items, jsonl, refusal

ROWS = [
    {"id": "007", "prompt": 'Say "NA", then {{stop}}; go', "response": "NA"},
    {"id": "8", "prompt": "何ですか\tこれ", "response": "null"},
    {"id": "x", "prompt": "Two\nlines", "response": "007"},
]
QUICK = settings(derandomize=True, max_examples=60, deadline=None, database=None)


def as_csv(rows, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def read_back(source):
    return [{"id": item.id} | item.state for item in items(source, "score")]


def workbook(path, **sheets):
    import openpyxl

    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


LINES = "".join(json.dumps(row) + "\n" for row in ROWS)
CELLS = [list(ROWS[0]), *(list(row.values()) for row in ROWS)]
TEXTS = {
    "plain.jsonl": LINES,
    "windows.jsonl": "\ufeff" + LINES.replace("\n", "\r\n") + "\r\n",
    "lines.json": LINES,
    "no-suffix": LINES,
    "array.json": json.dumps(ROWS),
    "array.jsonl": "\ufeff" + json.dumps(ROWS, indent=2),
    "indented.jsonl": "\n".join(json.dumps(row, indent=1) for row in ROWS),
    "wrapped.json": json.dumps({"model": "m", "data": ROWS}, indent=1),
    "by-id.json": json.dumps({r["id"]: {"prompt": r["prompt"], "response": r["response"]} for r in ROWS}),
    "by-column.json": json.dumps({name: [row[name] for row in ROWS] for name in ROWS[0]}),
    "pandas.json": json.dumps({name: dict(enumerate(row[name] for row in ROWS)) for name in ROWS[0]}),
    "split.json": json.dumps({"columns": CELLS[0], "index": [0, 1, 2], "data": CELLS[1:]}),
    "plain.csv": as_csv(ROWS),
    "plain.tsv": as_csv(ROWS, delimiter="\t"),
    "excel.csv": "\ufeffsep=;\r\n" + as_csv(ROWS, delimiter=";") + ";;\r\n",
    "titled.CSV": "Nightly run, May\n\n" + as_csv(ROWS),
    "concatenated.csv": as_csv(ROWS[:1]) + as_csv(ROWS[1:]),
}


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("name", TEXTS)
def test_text_formats_give_the_rows_as_typed(tmp_path, name, packed):
    path = tmp_path / (name + ".gz" * packed)
    path.write_bytes(gzip.compress(TEXTS[name].encode()) if packed else TEXTS[name].encode())
    assert read_back(path) == ROWS


def test_parquet_tables_frames_and_iterables(tmp_path):
    import pandas
    import pyarrow.parquet

    table = pyarrow.Table.from_pylist(ROWS)
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet")
    frame = pandas.DataFrame(ROWS)
    for source in (tmp_path / "a.parquet", table, frame, frame.set_index("id"), iter(ROWS), tuple(ROWS)):
        assert read_back(source) == ROWS


def test_a_frames_gaps_and_arrays():
    import numpy
    import pandas

    frame = pandas.DataFrame(
        {
            "id": [1.0, 2.0],
            "prompt": [numpy.str_("p"), "q"],
            "response": [pandas.NA, numpy.nan],
            "contexts": [numpy.array(["one", "two"]), numpy.array(["three"])],
            "when": pandas.to_datetime(["2026-01-01", None]),
        }
    )
    first, second = items(frame, "grounded")
    assert (first.id, first.state) == (1, {"prompt": "p", "response": "", "evidence": "one\n\ntwo"})
    assert type(second.id) is int and second.state["response"] == ""


@pytest.mark.frameworks
def test_hugging_face_datasets_in_memory_and_by_name(tmp_path, monkeypatch):
    datasets = pytest.importorskip("datasets")
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "cache")
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    folder = tmp_path / "set"
    folder.mkdir()
    jsonl(folder / "test.jsonl", ROWS)
    assert read_back(datasets.Dataset.from_list(ROWS)) == ROWS
    assert read_back(datasets.DatasetDict(test=datasets.Dataset.from_list(ROWS))) == ROWS
    for qualifier in ("", ":test", ":default", ":default:test"):
        assert read_back(f"hf:{folder}{qualifier}") == ROWS
    jsonl(other := tmp_path / "train.jsonl", ROWS)
    other.rename(folder / "train.jsonl")
    assert "splits train, test" in refusal(read_back, f"hf:{folder}")
    assert "could not be loaded" in refusal(read_back, f"hf:{folder}:nope")


def test_workbooks(tmp_path):
    path = tmp_path / "a.xlsx"
    assert read_back(workbook(path, Notes=[["Read me"]], Rows=[["Title"], [], *CELLS])) == ROWS
    assert read_back(workbook(path, Rows=[CELLS[0], [7, "q", 42]])) == [
        {"id": 7, "prompt": "q", "response": "42"}
    ]
    assert '"May" and "June"' in refusal(read_back, workbook(path, May=CELLS, June=CELLS))
    assert "row 2: a cell holds exactly 32,767" in refusal(
        read_back, workbook(path, S=[CELLS[0], [1, "q", "x" * 32767]])
    )


def test_a_cell_merged_over_rows_holds_for_each(tmp_path):
    import openpyxl

    path = workbook(tmp_path / "a.xlsx", S=[["prompt", "response"], ["p", "a"], [None, "b"]])
    book = openpyxl.load_workbook(path)
    book.active.merge_cells("A2:A3")
    book.save(path)
    assert [row["prompt"] for row in read_back(path)] == ["p", "p"]


def test_a_stray_cell_in_a_far_corner_is_refused(tmp_path):
    import openpyxl

    book = openpyxl.Workbook()
    book.active["A1"], book.active["ZZ40000"] = "id", "x"
    book.save(tmp_path / "a.xlsx")
    assert "reaches ZZ40000, past the limit" in refusal(read_back, tmp_path / "a.xlsx")


def test_a_folder_or_a_glob_is_its_shards_in_sorted_order(tmp_path):
    jsonl(tmp_path / "part-2.jsonl", ROWS[1:])
    jsonl(tmp_path / "part-1.jsonl", [])
    jsonl(tmp_path / "part-0.jsonl", ROWS[:1])
    for leftover in ("_SUCCESS", "_metadata.json", "README.md"):
        (tmp_path / leftover).write_text("x")
    assert read_back(tmp_path) == read_back(str(tmp_path / "part-*")) == ROWS
    assert read_back(jsonl(tmp_path / "part[0].json", ROWS)) == ROWS
    assert "mixes .json and .jsonl" in refusal(read_back, tmp_path)
    jsonl(tmp_path / "part-3.jsonl", ROWS[2:])
    expected = f'part-3.jsonl, line 1: duplicate id "x", also on {tmp_path / "part-2.jsonl"}, line 2'
    assert expected in refusal(read_back, tmp_path / "*.jsonl")


def test_tsv_written_with_no_quoting(tmp_path):
    (path := tmp_path / "a.tsv").write_text('id\tprompt\tresponse\n1\tq\t"Hi," she said\n2\tr\t5" wide\n')
    assert [row["response"] for row in read_back(path)] == ['"Hi," she said', '5" wide']


def test_csv_typed_with_a_space_after_each_comma(tmp_path):
    (path := tmp_path / "a.csv").write_text('id, prompt, response\n1, "a, b", c\n')
    assert read_back(path) == [{"id": "1", "prompt": "a, b", "response": "c"}]


@pytest.mark.parametrize(
    ("cell", "evidence"),
    [('["a", "b"]', "a\n\nb"), ("['a', 'b']", "a\n\nb"), ("['a' 'b']", "['a' 'b']"), ("[1, 2]", "[1, 2]")],
)
def test_lists_written_into_a_cell(tmp_path, cell, evidence):
    (path := tmp_path / "a.csv").write_text(as_csv([{"contexts": cell, "response": '["r"]'}]))
    assert items(path)[0].state == {"evidence": evidence, "response": '["r"]'}


GOOD = b'{"id": 1, "prompt": "p", "response": "r"}\n'


@pytest.mark.parametrize(
    ("name", "contents", "message"),
    [
        ("a.jsonl", GOOD + b'\n{"id": 2, "prompt": "cut', "a.jsonl, line 3: not valid JSON"),
        ("a.jsonl", b'{"id": 2, \n' + GOOD, "a.jsonl, line 1: not valid JSON"),
        ("a.jsonl", GOOD + b"[1]\n", "a.jsonl, line 2: a row is an object"),
        ("a.jsonl", GOOD + b'{"prompt": "caf\xe9"}\n', "a.jsonl, line 2: not UTF-8"),
        ("a.jsonl", GOOD + b'{"id": 2, "prompt": "p"}\n', "a.jsonl, line 2: it has no response"),
        ("a.jsonl", GOOD + b'{"id": [2], "prompt": "p", "response": "r"}', "line 2: the id must be"),
        ("a.jsonl", GOOD.decode().encode("utf-16"), "not UTF-8"),
        ("a.jsonl", b"", "a.jsonl: there are no rows"),
        ("a.json", b"[\n" + GOOD + b",", "ends before its closing bracket"),
        ("a.json", b"[\n" + GOOD + GOOD + b"]", "line 3: not valid JSON (a comma is missing"),
        ("a.csv", b"id,prompt,response\n1,p,r\n2,p,well, yes\n", "a.csv, line 3: the header has 3 cells"),
        ("a.csv", b"id,prompt,response\n1,p,two\nlines\n", "a.csv, line 3: the header has 3 cells"),
        ("a.csv", b'id,prompt,response\n1,p,"open\n2,p,r\n', "a.csv, line 2: its quotes do not pair up"),
        ("a.csv", b"id,prompt,prompt\n1,p,r\n", '2 columns are named "prompt"'),
        ("a.csv", b"id,prompt,response\n1,caf\xe9,r\n", "not UTF-8"),
        ("a.csv", "id,prompt".encode("utf-16-le"), "not UTF-8"),
        ("a.jsonl.gz", gzip.compress(GOOD * 99)[:-20], "damaged or cut short"),
        ("a.parquet", b"PAR1\x15 and no more", "not a readable Parquet file"),
        ("a.parquet", b"version https://git-lfs.github.com/spec/v1", "Git LFS pointer"),
        ("a.xlsx", b"PK\x03\x04 and no more", "damaged or cut short"),
    ],
)
def test_a_bad_file_names_its_row_and_cause(tmp_path, name, contents, message):
    (path := tmp_path / name).write_bytes(contents)
    assert message in refusal(read_back, path)


def test_sources_that_hold_no_rows(tmp_path):
    assert "No such file" in refusal(read_back, tmp_path / "absent.csv")
    assert "no data file" in refusal(read_back, tmp_path)
    assert "no data file" in refusal(read_back, tmp_path / "*.csv")
    assert "not int" in refusal(read_back, 3)
    assert "data, row 2: a row is an object" in refusal(read_back, [ROWS[0], "text"])


@pytest.mark.parametrize("array", [False, True])
def test_half_characters_nan_and_huge_integers(tmp_path, array):
    rows = [
        {"id": 1, "prompt": "cut \ud83d", "response": float("nan"), "meta": {"x": float("inf")}},
        {"id": 2**70 + 1, "prompt": "p", "response": 10**40 + 1},
    ]
    path = jsonl(tmp_path / "a.json", [rows] if array else rows)
    expected = [
        {"id": 1, "prompt": "cut \ufffd", "response": ""},
        {"id": str(2**70 + 1), "prompt": "p", "response": str(10**40 + 1)},
    ]
    assert read_back(path) == read_back(rows) == expected


@pytest.mark.parametrize("depth", [MAX_DEPTH + 1, 500, 100_000])
@pytest.mark.parametrize("before", [b"", GOOD])
def test_deep_nesting_is_refused(tmp_path, depth, before):
    (path := tmp_path / "a.jsonl").write_bytes(before + b'{"prompt": %s}' % (b"[" * depth + b"]" * depth))
    assert "nested deeper than the limit of 100" in refusal(read_back, path)


def test_a_row_that_holds_itself_is_refused():
    row = {"prompt": "p"}
    row["meta"] = row
    assert "nested deeper" in refusal(read_back, [row])


@pytest.mark.parametrize(
    "form", ['{"prompt": "%s"}', GOOD.decode() + '{"prompt": "%s"}', '[{"prompt": "%s"}]', "id,prompt\n1,%s"]
)
def test_a_huge_row_is_refused(tmp_path, form):
    (path := tmp_path / "a").write_text(form % ("x" * (MAX_ROW_SIZE + 1)))
    assert "limit of 32 MB" in refusal(read_back, path)


@pytest.mark.parametrize(("module", "start"), [(json_text, GOOD), (tables, b"prompt,response\np,r\n")])
def test_endless_empty_lines_are_refused(tmp_path, monkeypatch, module, start):
    monkeypatch.setattr(module, "MAX_EMPTY_ROWS", 50)
    (path := tmp_path / "a").write_bytes(start + b"\n" * 50)
    assert len(read_back(path)) == 1
    path.write_bytes(start + b"\n" * 51)
    assert "empty lines in a row" in refusal(read_back, path)


def test_a_long_row_within_the_limit_is_whole(tmp_path):
    rows = [{"id": "1", "prompt": "p", "response": "word\n" * 700_000}]
    for text in (json.dumps(rows), json.dumps(rows[0]), as_csv(rows)):
        (path := tmp_path / "a").write_text(text)
        assert read_back(path) == rows


def test_files_that_unpack_past_the_limit_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(expansion, "FREE_SIZE", 1 << 20)
    (tmp_path / "a.gz").write_bytes(gzip.compress(b" " * (4 << 20)))
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * (4 << 20))
    for name in ("a.gz", "a.xlsx"):
        assert "it unpacks to over" in refusal(read_back, tmp_path / name)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**62), 2**62) | st.floats(-1e9, 1e9) | st.text(max_size=30),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=6,
)


@QUICK
@given(
    st.lists(st.dictionaries(st.text(max_size=3), VALUES, max_size=3), max_size=5),
    st.integers(1, 9),
    st.booleans(),
)
def test_an_array_reads_the_same_wherever_its_chunks_end(rows, size, escaped):
    data = json.dumps(rows, indent=1, ensure_ascii=escaped).encode()
    chunks = (data[at : at + size] for at in range(0, len(data), size))
    assert [value for _, value in json_text._Scanner(chunks, "a").values()] == rows


@QUICK
@given(
    st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\r")), min_size=1),
    st.sampled_from(",;\t|"),
)
def test_any_text_survives_csv(tmp_path_factory, texts, delimiter):
    rows = [{"id": str(n), "response": text} for n, text in enumerate(texts)]
    (path := tmp_path_factory.getbasetemp() / "any.csv").write_bytes(
        as_csv(rows, delimiter=delimiter).encode()
    )
    assert [row for _, row in read_rows(path)] == rows


@QUICK
@given(st.sampled_from(list(TEXTS)), st.integers(0, 200), st.integers(0, 9), st.binary(max_size=4))
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path_factory, name, at, cut, noise):
    data = TEXTS[name].encode()
    (path := tmp_path_factory.getbasetemp() / name).write_bytes(data[:at] + noise + data[at + cut :])
    try:
        assert read_back(path)
    except InputError as error:
        assert name in str(error)


def test_read_rows_gives_places_and_applies_no_layout(tmp_path):
    (path := tmp_path / "a.csv").write_text('Question,Odd\n"a\nb",1\nc,2\n')
    assert list(read_rows(path)) == [
        (f"{path}, line 2", {"Question": "a\nb", "Odd": "1"}),
        (f"{path}, line 4", {"Question": "c", "Odd": "2"}),
    ]


def test_labels(tmp_path):
    rows = [
        {"format": 1, "id": 1, "label": "A", "rater": "r"},
        {"id": "2", "label": None},
        {"ID": "1", "Label": " old "},
        {"id": 3, "label": 4.0, "rubric": "score"},
    ]
    assert read_labels(jsonl(tmp_path / "a.jsonl", rows)) == {"1": "old", "3": "4"}
    assert read_labels(rows, "pairwise") == {"1": "old"}
    assert read_labels(workbook(tmp_path / "a.xlsx", S=[["Id", "Label"], [7, "B"], [8, None]])) == {"7": "B"}
    assert read_labels(jsonl(tmp_path / "a.jsonl", [])) == {}
    assert "newer" in refusal(read_labels, [{"format": 2, "id": 1, "label": "A"}])
    assert "row 1: it has no id" in refusal(read_labels, [{"key": 1, "label": "A"}])
    assert 'no label. The columns are "id", "vote"' in refusal(read_labels, [{"id": 1, "vote": "A"}])
