"""No command replaces or deletes a file that the user made or edited."""

import json
import shutil
from pathlib import Path

import pytest

import jevjudge
from jevjudge.api.review import Review
from tests.support.runs import FAST, cli, read_summary, save, save_versions, versions

RELEASED = Path(__file__).parents[1] / "released" / "v1"
RUN_FILES = ["report.html", "summary.md", "junit.xml", "summary.json", "verdicts.jsonl", "items.jsonl"]
COMMANDS = {
    "compare": "compare old.jsonl new.jsonl --csv",
    "grade": "grade old.jsonl --task score --csv",
    "calibrate": "calibrate old.jsonl new.jsonl --tolerance 0.2",
    "study": "study gold.jsonl",
}
WRITTEN = {
    "compare": [*RUN_FILES, "verdicts.csv"],
    "grade": ["report.html", "verdicts.csv"],
    "calibrate": ["summary.md", "policy.json", "calibration.json", "to-label.jsonl"],
    "study": ["report.html", "study.json", "manifest.json", "verdicts.jsonl", "to-label.jsonl"],
}
EACH_FILE = [(command, name) for command, names in WRITTEN.items() for name in names]
MINE = '{"id": "mine", "note": "a week of work"}\n'


@pytest.fixture(autouse=True)
def _inputs(loopback):
    save_versions(12)
    pairs = [
        {"id": a["id"], "prompt": a["prompt"], "response_a": a["response"], "response_b": b["response"]}
        for a, b in zip(*versions(12), strict=True)
    ]
    save("gold.jsonl", [pair | {"gold": "AB"[number % 2]} for number, pair in enumerate(pairs)])
    Path("out").mkdir()


def run(command, out="out", **options):
    return cli(*COMMANDS[command].split(), out=out, **FAST, **options)


def contents(folder="out"):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def append(path, text=MINE):
    Path(path).write_bytes(Path(path).read_bytes() + text.encode())


@pytest.mark.parametrize(("command", "name"), EACH_FILE)
def test_a_users_file_is_refused_before_any_call(loopback, command, name):
    Path("out", name).write_text(MINE)
    done = run(command)
    assert contents() == {Path("out", name): MINE.encode()}
    assert done.exit_code == 2 and name in done.stderr and not loopback.log


@pytest.mark.parametrize("command", COMMANDS)
def test_a_run_replaces_its_own_files_until_one_is_edited(command):
    assert run(command).exit_code == run(command, seed=1).exit_code == 0
    for path in [Path("out", name) for name in WRITTEN[command]]:
        written = path.read_bytes()
        append(path)
        before = contents()
        done = run(command)
        assert contents() == before
        assert done.exit_code == 2 and path.name in done.stderr
        path.write_bytes(written)


def test_a_users_spreadsheet_stays_when_the_run_writes_none():
    jevjudge.compare("old.jsonl", "new.jsonl", out="out", **FAST)
    Path("out/verdicts.csv").write_text(MINE)
    assert jevjudge.compare("old.jsonl", "new.jsonl", out="out", **FAST).complete
    assert Path("out/verdicts.csv").read_text() == MINE


def test_a_named_spreadsheet_is_replaced_only_as_written():
    assert run("compare", "results.csv").exit_code == run("grade", "results.csv").exit_code == 0
    append("results.csv")
    assert run("grade", "results.csv").exit_code == 2
    assert Path("results.csv").read_text(encoding="utf-8").endswith(MINE)


@pytest.mark.parametrize("name", ["report.html", ".jevjudge-written"])
@pytest.mark.parametrize("target", ["old.txt", "absent"])
def test_a_link_is_neither_followed_nor_replaced(loopback, name, target):
    Path("old.txt").write_text(MINE)
    Path("out", name).symlink_to(Path(target).absolute())
    assert run("compare").exit_code == 2 and not loopback.log
    assert Path("out", name).is_symlink() and Path("old.txt").read_text() == MINE


def test_a_file_that_arrives_during_the_run_stays(monkeypatch):
    from jevjudge.api import runs

    monkeypatch.setattr(runs, "add_sentences", lambda _: Path("out/verdicts.csv").write_text(MINE))
    assert run("compare").exit_code == 2
    assert Path("out/verdicts.csv").read_text() == MINE


@pytest.mark.parametrize("listed", [True, False])
@pytest.mark.parametrize("command", ["compare", "calibrate", "study"])
def test_a_run_stopped_at_any_file_resumes(monkeypatch, command, listed):
    run(command, "first")
    if not listed:
        Path("first/.jevjudge-written").unlink()
    for number, last in enumerate(sorted(Path("first").glob("[!.]*"))):
        out = shutil.copytree("first", f"copy-{number}")

        def stopping(path, target, last=last, move=Path.replace):
            if Path(target).name == last.name:
                raise OSError("No space left on device")
            return move(path, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "replace", stopping)
            assert run(command, out, seed=1).exit_code == 3
        assert run(command, out, seed=1).exit_code == 0


def test_an_edited_spreadsheet_of_the_release_is_refused():
    sheet = shutil.copytree(RELEASED / "compare", Path("released")) / "verdicts.csv"
    sheet.write_bytes(edited := sheet.read_bytes().replace(b"q0,new", b"q0,old"))
    assert run("compare", "released").exit_code == 2
    assert sheet.read_bytes() == edited


def test_labels_typed_into_a_studys_queue_are_not_lost():
    run("study")
    queue = Path("out/to-label.jsonl")
    queue.write_text(typed := queue.read_text().replace('"label":null', '"label":"A"', 1))
    assert run("study").exit_code == 2 and queue.read_text() == typed


def test_a_designs_set_folder_is_checked_too(loopback):
    Path("design.toml").write_text('[[sets]]\nname = "support"\nsources = [{ data = "gold.jsonl" }]\n')
    Path("out/support").mkdir()
    Path("out/support/report.html").write_text(MINE)
    assert cli("study", "design.toml", out="out", max_cost=5, **FAST).exit_code == 2 and not loopback.log


def test_a_manifest_may_be_the_folders_own_but_not_a_users_file():
    assert [run("study", manifest="out/manifest.json").exit_code for _ in range(2)] == [0, 0]
    Path("package.json").write_text(mine := '{"name": "app", "sources": {}}')
    assert run("study", "other", manifest="package.json").exit_code == 2
    assert Path("package.json").read_text() == mine


def test_report_keeps_an_edited_summary():
    run("compare")
    append("out/summary.md")
    before = contents()
    assert cli("report", "out").exit_code == 2 and contents() == before


def test_export_keeps_an_export_that_was_pruned():
    run("compare")
    path = jevjudge.export("out", "pairs.jsonl").path
    path.write_text(pruned := path.read_text().split("\n", 1)[1])
    assert cli("export", "out", out=path).exit_code == 2 and path.read_text() == pruned


def test_review_keeps_an_edited_label_and_a_users_log():
    cli("compare", "old.jsonl", "new.jsonl", cheap=FAST["cheap"], strong="human", threshold=1, out="out")
    assert not read_summary("out")["complete"]
    Path("out/review-log.jsonl").write_text("my notes")
    with pytest.raises(jevjudge.InputError, match="review-log"):
        Review("out", "ana")
    Path("out/review-log.jsonl").unlink()

    review = Review("out", "ana")
    review.answer(review.state()["card"]["id"], 0)
    labels = Path("out/labels.jsonl")
    labels.write_text(edited := json.dumps(json.loads(labels.read_text()) | {"label": "tie"}))
    with pytest.raises(jevjudge.InputError, match=r"labels\.jsonl, line 1"):
        Review("out", "ana")
    assert labels.read_text() == edited
