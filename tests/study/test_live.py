"""Studies of judges on the loopback providers: every task, the probes, the price and the cap."""

import json

import pytest
from click.testing import CliRunner

import jevjudge
from jevjudge.cli.main import jevjudge as cli
from jevjudge.core.rubric import TASKS
from tests.study.rows import marked
from tests.support.providers_answers import by_quality

JEV, VLLM = "typesafe:jev-1.14.0", "openai-compatible:strong-model"


def study(server, rows, **options):
    judges = [JEV, {"spec": VLLM, "url": server.v1, "price": (10, 50)}]
    return jevjudge.study(rows, judges, **{"quiet": True} | options)


@pytest.mark.parametrize("task", TASKS)
def test_every_task_goes_through_with_its_probes(server, task):
    result = study(
        server, marked(task), task=task, probe=["repeat", "reword", "noul", "format"], probe_items=4
    )
    cheap, strong = result.judges[JEV], result.judges[VLLM]
    assert result.complete
    assert strong["accuracy"] == 1
    assert cheap["accuracy"] > 0.6
    assert cheap["calls"] == cheap["with_probabilities"] == 24 * (1 + (task in ("pairwise", "best-of")))
    assert cheap["native_confidence_spearman"] > 0.5
    assert cheap["stability"]["repeat"] == {"changed": 0, "compared": 8, "rate": 0}
    assert cheap["stability"]["reworded"]["compared"] == cheap["stability"]["noul"]["compared"] == 4
    assert strong["stability"]["answer_format"]["replies"] == 24
    assert "noul" not in strong["stability"]
    assert f"The probe noul does not apply to {VLLM}." in result.summary["notes"]
    assert ("levels" in cheap) == (task == "score")
    assert len(result.summary["cascades"][VLLM]["thresholds"]) == 7
    assert result.summary["cost_usd"] == pytest.approx(server.stats()["total"])


def test_by_default_only_the_two_orders_are_bought_and_a_rerun_is_free(server):
    first = study(server, marked("pairwise"))
    assert server.stats()["answered"] == {"jev-1.14.0": 48, "strong-model": 48}
    assert first.judges[VLLM]["fee"]["usd_per_1000"] == pytest.approx(1000 * server.bill["strong-model"] / 48)
    assert first.judges[VLLM]["fee"]["tokens_per_1000"]["output"] == 1000 * server.output_tokens
    again = study(server, marked("pairwise"))
    assert server.received.total() == 96
    assert (again.summary["cost_usd"], again.judges) == (0, first.judges)


def test_gold_changes_no_request(server):
    rows = marked("pairwise")
    study(server, rows)
    study(server, [row | {"gold": "A"} for row in rows])
    assert server.received.total() == 96


def test_a_dry_run_prices_each_probe_and_calls_nobody(server, tmp_path):
    options = {"task": "pairwise", "probe": "all", "probe_items": 3, "panel": 2}
    price = study(server, marked("pairwise"), dry_run=True, **options).summary["price"]
    assert (server.received, list(tmp_path.iterdir())) == ({}, [])
    calls = {purpose: part["calls"] for purpose, part in price["by_purpose"].items()}
    assert calls == {"accuracy": 96, "repeat": 12, "reword": 6, "noul": 6, "format": 72, "timing": 4}
    result = study(server, marked("pairwise"), **options)
    assert server.received.total() == price["calls"]
    assert server.stats()["total"] <= price["worst_usd"]
    assert (result.judges[JEV]["wait"]["calls"], result.judges[JEV]["wait"]["measured_on"]) == (2, "panel")


def test_the_price_is_said_before_the_first_call(server, capsys):
    said = []
    server.answer = lambda asked: said.append(capsys.readouterr().err) or by_quality(asked)
    study(server, marked("pairwise"), probe="repeat", probe_items=3, quiet=False)
    assert "108 new calls" in said[0]
    assert "the probes are 12 of them" in said[0]


def test_the_cap_holds_withholds_advice_and_resumes(server):
    options = {"probe": "repeat", "probe_items": 4, "max_tokens": 100}
    stopped = study(server, marked("pairwise"), max_cost=0.1, **options)
    assert 0 < server.stats()["total"] <= 0.1
    assert (stopped.exit_code, stopped.summary["envelope"]["flags"]) == (3, None)
    assert 0 < stopped.summary["items"] == 24 - stopped.summary["pending"] < 24
    assert "cap" in (stopped.folder / "report.html").read_text()
    assert study(server, marked("pairwise"), max_cost=5, **options).complete
    assert server.received.total() == 96 + 16


def test_a_bad_key_gives_no_figures(server):
    server.key = "another key"
    result = study(server, marked("pairwise"))
    assert (result.exit_code, result.judges, result.summary["envelope"]["use"]) == (3, {}, "incomplete")
    assert "Incomplete" in str(result)


def test_invalid_replies_are_wrong_and_classed(server):
    server.faulty_model, server.script = "strong-model", ["invalid", "invalid", "refusal"]
    judge = study(server, marked("grounded")).judges[VLLM]
    assert (judge["accuracy"], judge["accuracy_valid"], judge["with_probabilities"]) == (21 / 24, 1, 21)
    assert sum(count for causes in judge["failures"].values() for count in causes.values()) == 3


def test_replies_of_a_replaced_version_are_not_mixed_in(server):
    server.version = "jev-1.14.0"
    jevjudge.study(marked("grounded")[:10], "typesafe:jev-latest")
    server.version = "jev-1.16.0"
    result = jevjudge.study(marked("grounded"), "typesafe:jev-latest")
    assert result.complete
    assert result.summary["calls"]["typesafe:jev-latest"]["version"] == "jev-1.16.0"
    assert server.answered.total() >= 10 + 24


def test_the_probes_find_a_judge_that_wavers(server):
    def answer(asked):
        if asked.kind == "noul":
            return {"true": 0.7, "false": 0.3}
        if "no_answer" in asked.labels:
            return "correct" if "(A)" in asked.state["prompt"] else asked.labels[2]
        reworded = "candidate replies" in asked.instructions
        return {"A": 0.1, "B": 0.9} if reworded else {"A": 0.9, "B": 0.1}

    server.answer = answer
    result = jevjudge.study(marked("pairwise"), JEV, probe=["reword", "noul"], probe_items=5)
    stability = result.judges[JEV]["stability"]
    assert (
        stability["reworded"]["rate"],
        stability["reversal"]["rate"],
        stability["first_position_rate"],
    ) == (1, 1, 1)
    expected = {"changed": 0, "compared": 5, "rate": 0, "probability_gap": 0.4, "sum_residual": 0.4}
    assert stability["noul"] == pytest.approx(expected)


def test_the_format_probe_uses_the_sets_own_short_answers():
    def reads_only_letters(state, question):
        if "reference" not in state:
            return "supported"
        if "cannot" in state["response"]:
            return "no_answer"
        settled_on = state["response"].rstrip(".").split()[-1]
        return "correct" if settled_on == state["reference"] and "(" in settled_on else "incorrect"

    rows = [
        {"prompt": f"Who wrote book {n}?", "evidence": "Facts.", "response": f"{name}{n}", "gold": gold}
        for n in range(12)
        for name, gold in (("Right", "supported"), ("Wrong", "hallucinated"))
    ]
    (judge,) = jevjudge.study(rows, reads_only_letters, probe="format").judges.values()
    found = judge["stability"]["answer_format"]
    assert (found["questions"], found["replies"], found["multiple_choice"]) == ("own", 72, 1)
    assert found["free_minus_choice"]["estimate"] == pytest.approx(-1 / 3)


def test_judges_in_the_settings_file_are_not_billed_beside_those_named(server, tmp_path):
    (tmp_path / "jevjudge.toml").write_text('strong = "openai:gpt-6-astra"\nstrong_effort = "high"\n')
    assert list(jevjudge.study(marked("grounded"), JEV).judges) == [JEV]
    assert server.received.keys() == {"jev-1.14.0"}


def test_the_strong_judge_can_take_the_batch_tier(server):
    server.batch_polls = 0
    result = jevjudge.study(marked("grounded"), JEV, strong="openai:gpt-6-astra", strong_tier="batch")
    assert result.judges["openai:gpt-6-astra"]["accuracy"] == 1
    assert not [seen for seen in server.log if seen.path == "/v1/responses"]


def test_the_command_gives_a_roles_flags_to_the_last_judge(server, tmp_path):
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in marked("grounded")))
    arguments = [
        "study",
        "rows.jsonl",
        "--judge",
        JEV,
        "--judge",
        VLLM,
        "--strong-url",
        server.v1,
        "--out",
        "out",
    ]
    ran = CliRunner().invoke(cli, arguments)
    assert ran.exit_code == 0, ran.output
    assert json.loads((tmp_path / "out" / "study.json").read_text())["judges"][VLLM]["accuracy"] == 1


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"gold": None}, {}, "no row has a gold label"),
        ({}, {"probe": "reverse"}, "probes"),
        ({}, {"strong_tier": "batch"}, "named with --strong"),
        ({}, {"sample": 0}, "sample must be 1 or more"),
        ({}, {"cheap": JEV, "strong": JEV}, "are the same"),
        ({}, {"task": "grounded", "rubric": "own.toml"}, "one rubric"),
        ({}, {"rubric": "own.toml", "probe": "reword"}, "--reworded FILE"),
        ({}, {"labels": [{"id": 0, "label": "maybe"}]}, "'maybe'"),
        ({}, {"labels": [{"id": "nobody", "label": "supported"}]}, "none of its ids"),
        ({}, {"labels": "out/to-label.jsonl", "out": "out"}, "would be replaced"),
    ],
)
def test_mistakes_are_refused_before_any_call(server, tmp_path, change, options, message):
    (tmp_path / "own.toml").write_text('task = "grounded"\ninstructions = "Be strict."\n')
    with pytest.raises(jevjudge.UsageError, match=message):
        study(server, [row | change for row in marked("grounded")], **options)
    assert not server.received
