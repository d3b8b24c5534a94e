import pytest

from jevjudge.inputs import read_labels, read_marked_labels
from tests.inputs.helpers import answers, comparison, dataset


def test_each_field_names_its_column(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("Title\n\nQuestion,Said,Topic\np,r,t\n\nq,s,t\n")
    read = dataset(path, "score", map=("response=Said",))
    assert read.columns == {str(path): {"prompt": "Question", "response": "Said", "group": "Topic"}}
    assert (list(read.source_rows), list(read.new_source_rows)) == ([1, 2], [])


def test_a_pair_knows_its_row_in_each_source():
    read = comparison(answers("old", [1, 2, 3]), answers("new", [4, 3, 1]))
    assert (list(read.source_rows), list(read.new_source_rows)) == ([1, 2, 3, 0], [3, 0, 2, 1])
    assert list(read.columns) == read.sources == ["old", "new"]


def test_variants_of_one_source_are_named_apart():
    rows = [row | {"model": name} for name in ("b", "a") for row in answers(name, [1, 2])]
    read = comparison(rows, old="a", new="b")
    assert (list(read.source_rows), list(read.new_source_rows)) == ([3, 4], [1, 2])
    assert list(read.columns) == read.sources == ["data (a)", "data (b)"]


def test_a_layout_is_named_and_counts_what_it_leaves_out():
    row = {"doc_id": 0, "arguments": [["p", {}]], "resps": [["r"]], "target": "t"}
    read = dataset([row | {"filter": name} for name in "abc"])
    assert read.columns["data"]["layout"] == "lm-eval-harness"
    assert read.notes == ["data: rows that repeat an answer for another filter, left out: 2."]


@pytest.mark.parametrize("read", [read_labels, read_marked_labels])
def test_a_label_for_id_1_point_0_is_item_1s(tmp_path, read):
    path = tmp_path / "labels.csv"
    path.write_text("id,label\n1.0,A\n2,B\n3.0,A\n3,tie\n4.10,A\n")
    labels = read(path)
    assert labels["1"] == labels["1.0"] == labels["3.0"] != labels["3"]
    assert [name in labels for name in ("1", "2.0", "4.1", "4", "10")] == [True, True, False, False, False]
