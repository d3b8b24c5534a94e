import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import jevjudge
from tests.support.runs import FAST, cli, save_versions, versions

LEDGER, LOG = Path("jevjudge-runs/ledger.sqlite"), Path("jevjudge-runs/ledger.sqlite-wal")
PAGE = 4096


def zero(path, start, length):
    data = path.read_bytes()
    path.write_bytes(data[:start] + bytes(length) + data[start + length :])


def cut(path, size):
    path.write_bytes(path.read_bytes()[:size])


def execute(statement):
    with closing(sqlite3.connect(LEDGER)) as database, database:
        assert database.execute(statement).rowcount


def leave_a_log():
    """The files as a killed process leaves them."""
    with closing(sqlite3.connect(LEDGER, isolation_level=None)) as database:
        for _ in range(6):
            database.execute("UPDATE runs SET at = at + 1")
        shutil.copy(LOG, "log")
    shutil.move("log", LOG)


DAMAGES = {
    "zeroed header": lambda: zero(LEDGER, 0, PAGE),
    "zeroed pages": lambda: zero(LEDGER, 2 * PAGE, 8 * PAGE),
    "zeroed last page": lambda: zero(LEDGER, LEDGER.stat().st_size - PAGE, PAGE),
    "cut in half": lambda: cut(LEDGER, LEDGER.stat().st_size // 2),
    "emptied": lambda: cut(LEDGER, 0),
    "zeroed reply": lambda: execute("UPDATE attempts SET reply = zeroblob(40) WHERE id = 7"),
    "missing reply": lambda: execute("UPDATE attempts SET reply = NULL WHERE id = 7"),
    "plan": lambda: execute("UPDATE plans SET plan = substr(plan, 1, 9)"),
}


def assert_named(outcome):
    assert "the ledger is damaged" in outcome.stderr and "Restore" in outcome.stderr, outcome.output
    assert outcome.exit_code == 2 and "Traceback" not in outcome.output and "resumes" not in outcome.output


@pytest.mark.parametrize("damage", DAMAGES)
def test_damage_is_named_and_nothing_is_bought_again(loopback, damage):
    files = save_versions(60)
    jevjudge.compare(*files, **FAST)
    DAMAGES[damage]()
    loopback.received.clear()
    assert_named(cli("compare", *files, **FAST))
    assert_named(cli("ledger"))
    assert not loopback.received


@pytest.mark.parametrize("checked_on_opening", [True, False])
def test_every_command_that_opens_a_ledger_names_zeroed_pages(loopback, monkeypatch, checked_on_opening):
    files = save_versions(60)
    jevjudge.compare(*files, **FAST)
    zero(LEDGER, 5 * PAGE, LEDGER.stat().st_size - 5 * PAGE)
    if not checked_on_opening:
        monkeypatch.setattr("jevjudge.engine.ledger._CHECKED_ON_OPENING_BYTES", 0, raising=False)
    assert_named(cli("compare", *files, "--dry-run", **FAST))
    assert_named(cli("grade", files[0], task="answer", **FAST))
    assert_named(cli("calibrate", *files, tolerance=0.1, **FAST))
    assert_named(cli("ledger", "prune", "--errors"))
    with (
        pytest.raises(jevjudge.UsageError, match="damaged"),
        jevjudge.Cascade(task="answer", threshold=0.9, **FAST) as cascade,
    ):
        cascade.judge(versions(1)[0][0])


def test_a_damaged_log_loses_only_what_it_held(loopback):
    files = save_versions(20)
    jevjudge.compare(*files, **FAST)
    leave_a_log()
    zero(LOG, PAGE, PAGE)
    assert jevjudge.compare(*files, **FAST).cost == 0


def test_a_damaged_snapshot_is_made_again_for_nothing(loopback, monkeypatch):
    monkeypatch.setattr("jevjudge.workflows.inquiry.SLICE", 20)
    files = save_versions(60)
    first = jevjudge.compare(*files, **FAST)
    execute("UPDATE snapshots SET columns = substr(columns, 1, 300)")
    loopback.received.clear()
    mended = cli("compare", *files, **FAST)
    assert mended.exit_code == 0 and "a snapshot is damaged" in mended.stderr
    assert jevjudge.compare(*files, **FAST).verdicts == first.verdicts and not loopback.received
