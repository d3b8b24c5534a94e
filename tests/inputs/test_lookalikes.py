"""Values that look like an answer, a reference, a sample or a row, and are something else."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from jevjudge.core.rubric import built_in
from jevjudge.core.settings import Settings
from jevjudge.inputs import item_from
from tests.inputs.helpers import assistant, comparison, dataset, items, pairs, refusal, state


def said(read):
    return " ".join(read.notes)


@pytest.mark.parametrize("form", ["table", "parquet", "dataset"])
def test_arrow_invents_no_keys(tmp_path, form):
    def used(arguments):
        return assistant([{"type": "tool_use", "id": "t", "name": "f", "input": arguments}])

    answers = [used({"city": "Oslo"}), used({"query": 7})]
    rows = [{"prompt": "p", "response": answer} for answer in answers]
    source = pa.Table.from_pylist(rows)
    if form == "parquet":
        pq.write_table(source, tmp_path / "a.parquet")
        source = tmp_path / "a.parquet"
    elif form == "dataset":
        source = pytest.importorskip("datasets").Dataset(source)
    read = dataset(source, "score")
    assert [item.state for item in read.items] == [item.state for item in items(rows, "score")]
    assert "read without those keys: 2" in said(read)


def test_a_structured_answer_keeps_its_nulls():
    rows = [{"prompt": "p", "response": {"name": "Kim", "phone": phone}} for phone in ("123", None)]
    assert items(pa.Table.from_pylist(rows), "score")[1].state["response"] == '{"name":"Kim","phone":null}'


def test_a_null_answer_in_a_struct_is_still_blank():
    rows = [{"input": {"question": "p"}, "output": {"answer": text, "why": "w"}} for text in ("r", None)]
    assert [item.state["response"] for item in items(pa.Table.from_pylist(rows), "score")] == ["r", ""]


def test_a_number_that_is_both_an_option_and_a_position():
    def rows(*answers, choices=("2", "3", "4", "50")):
        return [{"question": "q", "choices": choices, "answer": n, "response": "B"} for n in answers]

    assert "an option's text or its position" in refusal(items, rows(3))
    assert [item.state["reference"] for item in items(rows(3, 50))] == ["3", "50"]
    assert items(rows(3, choices=("1", "2", "3")))[0].state["reference"] == "3"


def test_a_target_of_0_on_every_row_is_no_reference():
    def read(*docs):
        shared = {"arguments": [["p", {}]], "resps": [["r"]]}
        rows = [
            shared | {"doc_id": n, "doc": doc, "target": doc.get("answer", 0)} for n, doc in enumerate(docs)
        ]
        return [item.state.get("reference") for item in items(rows, "score")]

    assert read({"key": 0}, {"key": 1}) == [None, None]
    assert read({"answer": 0}) == ["0"]
    assert read({"answer": 0}, {"answer": 5}) == ["0", "5"]


def run(outputs, **more):
    return {"run_type": "chain", "inputs": {"input": "p"}, "outputs": outputs} | more


def test_empty_outputs_are_a_failed_call():
    assert pairs([run({})], [run({"output": "r"})])[0].unjudgeable == "old's call failed"


@pytest.mark.parametrize("is_serialised", [False, True])
def test_an_agents_steps_are_its_tool_calls(is_serialised):
    action = {"tool": "weather", "tool_input": {"city": "Oslo"}, "log": "reasoning"}
    steps = [[{"lc": 1, "kwargs": action} if is_serialised else action, "5C"]]
    outputs = {"output": "Cold.", "intermediate_steps": steps}
    assert state(run(outputs), "grounded")["response"] == [
        assistant("", tool_calls=[{"name": "weather", "arguments": {"city": "Oslo"}}]),
        {"role": "tool", "content": "5C"},
        assistant("Cold."),
    ]
    assert pairs([run(outputs, error="boom")], [run(outputs)])[0].unjudgeable == "old's call failed"


def test_a_second_list_of_rows_is_counted():
    case = {"name": "t", "input": "p", "actualOutput": "r"}
    read = dataset({"testCases": [case], "conversationalTestCases": [{"turns": []}] * 2}, "score")
    assert '"conversationalTestCases", left out because those under "testCases" are read: 2' in said(read)


def test_one_name_on_two_cases():
    rows = [{"name": "t", "input": asked, "actualOutput": "r"} for asked in "pq"]
    assert refusal(items, rows, "score").endswith("--map id=") and refusal(pairs, rows, rows).endswith(
        "--map id="
    )
    assert len(items(rows, "score", map=("id=",))) == len(pairs(rows, rows, map=("id=",))) == 2


def test_a_shortlist_is_one_answer():
    shortlist = {"candidates": [{"name": "Ann", "content": "good"}, {"name": "Bob", "content": "bad"}]}
    assert json.loads(state({"prompt": "p", "response": shortlist})["response"]) == shortlist


def test_errors_and_formulas_with_no_result_are_named(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    for title, answers in (("v1", "xyz"), ("v2", ("#N/A", "=1+1", "z"))):
        sheet = book.create_sheet(title)
        for row in (("question", "answer"), *zip("abc", answers, strict=True)):
            sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    (note,) = [note for note in comparison(tmp_path / "a.xlsx", old="v1", new="v2").notes if "#N/A" in note]
    assert "a.xlsx (v2): " in note and '("B2", "B3" of sheet "v2"), read as empty: 2' in note


@pytest.mark.parametrize(("last", "count"), [("Total,,3.5", 2), ("Total,The sum of all.,1", 3)])
def test_a_last_row_of_totals_is_left_out(tmp_path, last, count):
    (tmp_path / "a.csv").write_text(
        f"inputs.question,outputs.answer,execution_time\np,r,1\nq,s,2.5\n{last}\n"
    )
    read = dataset(tmp_path / "a.csv", "score")
    assert len(read.items) == count and ("rows of totals, left out: 1" in said(read)) == (count == 2)


def test_single_rows_of_one_shape_follow_their_own_map():
    row = {"prompt": "p", "response": "r", "other": "o"}
    maps = [(), ("response=other",), ()]
    read = [item_from(row, Settings(map=mapped), [built_in("score")]) for mapped in maps]
    assert [item.state["response"] for item in read] == ["r", "o", "r"]
