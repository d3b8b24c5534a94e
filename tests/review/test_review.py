import asyncio
import csv
import json

import pytest

import jevjudge
from jevjudge.api.review import Review
from tests.calibrate.workload import Reader, judges, marked, pairs, read_rows

ROWS = pairs(200)
RIGHT = {row["id"]: marked(row, "right") for row in ROWS}


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def folder():
    return jevjudge.calibrate(ROWS, out="run", **judges()).folder


def place(card, *, right=True):
    return [("#right" in json.dumps(reply)) == right for reply in card["replies"]].index(True)


def label(review, count=1000, *, right=True):
    state, places = review.state(), []
    while state["card"] and len(places) < count:
        places.append(place(state["card"], right=right))
        state = review.answer(state["card"]["id"], places[-1])
    return places


def labels(folder):
    return {row["id"]: row["label"] for row in read_rows(folder / "labels.jsonl")}


def test_replies_are_shuffled_and_labels_turned_back(folder):
    places = label(Review(folder, "ana"))
    found = labels(folder)
    assert list(found) == [row["id"] for row in read_rows(folder / "to-label.jsonl")]
    assert found == {name: RIGHT[name] for name in found}
    assert {"AB"[at] == said for at, said in zip(places, found.values(), strict=True)} == {True, False}


def test_a_card_gives_nothing_away():
    def side(name):
        return [
            {
                "id": f"secret-{n}",
                "group": "secret-group",
                "system": f"secret-{name}-prompt",
                "prompt": f"Q{n}",
            }
            | {"response": f"text {hash((name, n))}", "model": f"secret-{name}"}
            for n in range(5)
        ]

    def cheap(state, question):
        return dict.fromkeys(question.labels, 0.0) | {"A": 0.6173, "B": 0.3827}

    run = jevjudge.compare(side("old"), side("new"), cheap=cheap, strong="human", quiet=True)
    sent = json.dumps(Review(run.folder, "ana").state())
    assert "text " in sent
    for word in ("secret", '"old', '"new', '_a"', '_b"', "0.6", "gold", "verdict"):
        assert word not in sent


def test_an_undone_label_does_not_count(folder):
    review = Review(folder, "ana")
    first = review.state()["card"]
    review.answer(first["id"], 0, "not sure")
    assert len(labels(folder)) == 1
    state = Review(folder, "ana").undo()
    assert (state["card"], state["note"], state["done"]) == (first, "not sure", 0)
    assert labels(folder) == {}


def test_half_a_line_left_by_a_crash_is_dropped(folder):
    label(Review(folder, "ana"), 2)
    with (folder / "review-log.jsonl").open("a") as log:
        log.write('{"key":"ab')
    label(Review(folder, "ana"), 1)
    assert Review(folder, "ana").state()["done"] == len(labels(folder)) == 3


def test_raters_who_differ_leave_no_label_until_a_tie_break(folder):
    ana, ben = Review(folder, "ana"), Review(folder, "ben")
    label(ana, 12)
    label(ben, 10)
    label(ben, 2, right=False)
    assert list(labels(folder).values()).count(None) == 2
    assert any(remark.startswith("Kappa between ana and ben: 0.6") for remark in ana.remarks_later()())
    assert len(label(Review(folder, "cy", tie_breaks=True))) == 2
    assert labels(folder) == {name: RIGHT[name] for name in labels(folder)}


def test_a_model_only_flags(folder):
    review = Review(folder, "ana")
    label(review, 10)
    before = labels(folder)
    assert asyncio.run(review.ask_model(Reader("cheap"), quiet=True)) == review.total
    assert labels(folder) == before
    rows, by_id = read_rows(folder / "labels.jsonl"), {row["id"]: row for row in ROWS}
    flagged = {row["id"] for row in rows if row.get("needs_tie_break")}
    assert flagged == {name for name in before if marked(by_id[name], "cheap") != RIGHT[name]} != set()
    assert set(rows[0]["ratings"]) == {"ana", "model:python:cheap"}


def test_the_savings_shown_are_what_calibrate_then_finds(folder):
    review = Review(folder, "ana")
    label(review, 20)
    again = jevjudge.calibrate(ROWS, labels=folder / "labels.jsonl", **judges())
    assert f"sends {again.summary['calibration']['escalated']:.1%} of items" in review.remarks_later()()[0]
    assert "down from" in review.remarks_later()()[0]


def test_a_second_round_keeps_the_labels_of_the_first(folder):
    label(Review(folder, "ana"), 5)
    second = jevjudge.calibrate(ROWS, labels=folder / "labels.jsonl", **judges()).folder
    label(Review(second, "ana"), 4)
    assert len(labels(second)) == 9


def test_an_answer_lapses_when_the_text_changes_but_its_label_stays_on_file(folder):
    label(Review(folder, "ana"), 5)
    swapped = [row | {"response_a": row["response_b"], "response_b": row["response_a"]} for row in ROWS]
    jevjudge.calibrate(swapped, out=folder, **judges())
    assert Review(folder, "ana").state()["done"] == 0
    assert len(labels(folder)) == 5


def test_a_person_as_the_strong_judge():
    options = {"cheap": Reader("cheap"), "strong": "human", "threshold": 0.7, "audit": 0, "quiet": True}
    waiting = jevjudge.compare(ROWS[:40], **options)
    review = Review(waiting.folder, "ana")
    assert (waiting.exit_code, review.total) == (3, waiting.summary["routes"]["pending"])
    label(review)
    done = jevjudge.compare(ROWS[:40], labels=review.labels_path, **options)
    assert done.complete
    escalated = {row["id"]: row["verdict"] for row in done.verdicts if row["route"] == "escalated"}
    assert (
        escalated
        == labels(waiting.folder)
        == {name: {"A": "old", "B": "new"}[RIGHT[name]] for name in escalated}
    )


def test_items_left_with_no_verdict_in_a_one_answer_comparison():
    def judge(state, question):
        return "nonsense" if state["response"] == "y 1" else "supported"

    old, new = (
        [{"id": n, "prompt": f"Q{n}", "evidence": "E", "response": f"{s} {n}"} for n in range(3)]
        for s in "xy"
    )
    options = {"cheap": judge, "strong": "none", "task": "grounded", "quiet": True}
    review = Review(jevjudge.compare(old, new, **options).folder, "ana")
    card = review.state()["card"]
    assert (review.total, card["replies"]) == (1, [[("response", "y 1")]])
    review.answer(card["id"], [choice["name"] for choice in card["choices"]].index("hallucinated"))
    assert jevjudge.compare(old, new, labels=review.labels_path, **options).verdicts[1]["verdict"] == "old"


def test_best_of_is_turned_back():
    rows = [
        {"id": n, "prompt": f"Q{n}", "responses": [f"r{k}" + " #right" * (k == n % 4) for k in range(4)]}
        for n in range(12)
    ]
    run = jevjudge.grade(rows, task="best-of", cheap=lambda state, question: "?", strong="none", quiet=True)
    label(Review(run.folder, "ana"))
    assert labels(run.folder) == {n: "ABCD"[n % 4] for n in range(12)}


def test_a_studys_adjudication_sample():
    rows = [row | {"gold": RIGHT[row["id"]]} for row in ROWS[:60]]
    study = jevjudge.study(rows, judge=[Reader("cheap"), Reader("strong")], out="study", quiet=True)
    review = Review(study.folder, "ana")
    card = review.state()["card"]
    assert "S1" not in json.dumps(card)
    review.answer(card["id"], 2)
    label(review)
    first, *rest = read_rows(review.labels_path)
    assert (first["label"], first["answer"]) == (None, "both")
    assert len(rest) == review.total - 1 > 0
    assert all(row["label"] == RIGHT[row["id"]] for row in rest)


def fill_sheet(path, typed):
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=";")
        writer.writeheader()
        writer.writerows(row | {"label": typed(row)} for row in reversed(rows))
    return rows


def test_the_spreadsheet_goes_out_blind_and_comes_back(tmp_path):
    rows = [
        row | {"response_a": "=1+1 " + row["response_a"], "response_b": row["response_b"] + "é" * 40_000}
        for row in ROWS[:60]
    ]
    folder, sheet = jevjudge.calibrate(rows, **judges()).folder, tmp_path / "queue.csv"
    jevjudge.review(folder, export_to=sheet)
    sent = fill_sheet(sheet, lambda row: "1.0" if "#right" in row["reply 1"] else " reply 2")
    cells = [cell for row in sent for cell in row.values()]
    assert not any(cell.startswith("=") or "item-" in cell or len(cell) > 32_767 for cell in cells)
    jevjudge.review(folder, import_from=sheet)
    assert len(labels(folder)) == len(sent)
    assert labels(folder) == {name: RIGHT[name] for name in labels(folder)}
    with pytest.raises(jevjudge.UsageError, match="may hold someone's answers"):
        jevjudge.review(folder, export_to=sheet)


def test_a_sheet_with_a_wrong_label_or_from_another_run_changes_nothing(folder, tmp_path):
    sheet = tmp_path / "queue.csv"
    jevjudge.review(folder, export_to=sheet)
    typed = iter(["1", "2", "A"] + [""] * 200)
    fill_sheet(sheet, lambda row: next(typed))
    with pytest.raises(jevjudge.InputError, match=r"queue.csv, .*'A' is not one of Reply 1, Reply 2"):
        jevjudge.review(folder, import_from=sheet)
    assert not (folder / "labels.jsonl").exists()
    with pytest.raises(jevjudge.InputError, match="not in this folder's queue"):
        jevjudge.review(jevjudge.calibrate(ROWS, **judges()).folder, import_from=sheet)


def test_a_side_graded_alone_does_not_show_its_versions_system_prompt():
    old, new = (
        [
            {
                "id": n,
                "system": f"secret {side}",
                "prompt": f"Q{n}",
                "evidence": "E",
                "response": f"{side}{n}",
            }
            for n in range(4)
        ]
        for side in "xy"
    )

    def cheap(state, question):
        return dict.fromkeys(question.labels, 0.0) | {"supported": 0.9, "hallucinated": 0.1}

    options = {"cheap": cheap, "task": "grounded", "quiet": True}
    for run in (
        jevjudge.calibrate(old, new, strong=lambda state, question: "hallucinated", **options),
        jevjudge.compare(old, new, strong="human", **options),
    ):
        card = Review(run.folder, "ana").state()["card"]
        assert {name for name, _ in card["context"]} == {"prompt", "evidence"}
