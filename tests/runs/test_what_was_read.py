"""A dry run shows what the judges would get, and a file that is mostly blank stops the run."""

import pytest

from tests.support.runs import FAST, REAL, cli, save, save_versions, versions


def test_a_dry_run_prints_the_text_that_is_then_sent_and_the_columns_behind_it(loopback):
    chat = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Why?"}]
    rows = [{"Question": "Skipped?", "Output": "", "Docs": "-"}]
    rows += [{"Question": chat, "Output": "<think>Hmm.</think>Because.", "Docs": "The facts."}]
    command = ("grade", save("rows.jsonl", rows), "--task", "grounded", "--map", "evidence=Docs")
    said = cli(*command, "--dry-run", cheap=REAL["strong"]).output
    assert all(
        part in said for part in ('prompt from "Question"', 'response from "Output"', 'evidence from "Docs"')
    )
    assert not loopback.received

    cli(*command, cheap=REAL["strong"])
    shown = "\n".join(line[4:] for line in said.splitlines() if line.startswith("  | "))
    assert "Because." in shown and shown == loopback.log[0].json["input"][-1]["content"]


@pytest.mark.parametrize(("command", "options"), [("compare", {"task": "score"}), ("calibrate", {})])
def test_a_dry_run_shows_both_versions_answers(loopback, command, options):
    said = cli(command, *save_versions(5), "--dry-run", **FAST, **options).output
    assert "| One answer." in said and "| Another answer." in said


def test_a_studys_dry_run_shows_its_first_item(loopback):
    rows = [{"question": "Why?", "output": "Because.", "gold": "correct"}]
    said = cli("study", save("rows.jsonl", rows), "--dry-run", task="answer", judge=FAST["cheap"]).output
    assert "| Because." in said and 'response from "output"' in said


def test_long_text_is_shortened_with_a_word_and_cannot_steer_the_terminal(loopback):
    rows = [{"prompt": "line\n" * 5000, "response": "\x1b[2J" + "word " * 5000 + "end"}]
    said = cli("grade", save("rows.jsonl", rows), "--dry-run", task="score", **FAST).output
    assert len(said) < 3000 and "\x1b" not in said
    assert "more lines are sent" in said and "more characters are sent" in said and "word end" in said


@pytest.mark.parametrize("blank", [{"response": ""}, {"response": None, "error": {"code": 500}}])
@pytest.mark.parametrize("side", ["old", "new"])
def test_a_side_that_is_mostly_blank_stops_before_any_call(loopback, side, blank):
    rows = dict(zip(("old", "new"), versions(20), strict=True))
    rows[side][:11] = [row | blank for row in rows[side][:11]]
    files = [save(f"{name}.jsonl", rows[name]) for name in rows]
    for command in (["compare"], ["compare", "--task", "score"], ["calibrate"], ["compare", "--dry-run"]):
        done = cli(*command, *files, **FAST)
        assert done.exit_code == 2 and f"{side}.jsonl: 11 of {side}'s 20 answers are blank" in done.output
    assert cli("grade", f"{side}.jsonl", task="score", **FAST).exit_code == 2
    assert not loopback.received
    assert cli("compare", *files, max_blank=1, **FAST).exit_code != 2 and loopback.received


def test_half_blank_goes_on(loopback):
    old, new = versions(20)
    new[:10] = [row | {"response": ""} for row in new[:10]]
    assert cli("compare", save("old.jsonl", old), save("new.jsonl", new), **FAST).exit_code == 0
