import json
import random
from dataclasses import replace

import pytest
from click.testing import CliRunner

import jevjudge
from jevjudge.cli.main import jevjudge as main
from jevjudge.core.policy import load_policy
from jevjudge.core.rubric import built_in
from tests.calibrate.workload import Reader, judges, labels_for, marked, pairs, read_rows
from tests.support.data import DATA, needs_data
from tests.support.providers import Providers

ROWS = pairs(600)


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def bar(result, group=None):
    return result.policy.bar("pairwise", group)


def wanted(result):
    return [row["id"] for row in read_rows(result.folder / "to-label.jsonl")]


def test_labels_on_the_disagreements_alone_lower_the_threshold():
    first = jevjudge.calibrate(ROWS, **judges())
    sure = {row["id"]: float(row["prompt"].partition("=")[2]) for row in ROWS}
    assert set(wanted(first)) == {row["id"] for row in ROWS if marked(row, "cheap") != marked(row, "strong")}
    assert [sure[name] for name in wanted(first)] == sorted(map(sure.get, wanted(first)), reverse=True)
    assert "at most 2% of the verdicts differ from strong's" in str(first)
    assert "labels may bring" in str(first)

    second = jevjudge.calibrate(ROWS, labels=labels_for(ROWS, wanted(first)[:60]), **judges())
    assert bar(second) < bar(first)
    assert wanted(second) == wanted(first)[60:]
    assert second.guarantee["kind"] == "accuracy"
    assert load_policy(second.policy_path) == second.policy
    accepted = {row["id"] for row in second.verdicts if row["route"] == "accepted"}
    assert accepted == {name for name in sure if sure[name] >= bar(second)}


def test_gold_serves_as_labels_and_the_summary_says_so():
    with_gold = jevjudge.calibrate([row | {"gold": marked(row, "right")} for row in ROWS], **judges())
    with_labels = jevjudge.calibrate(ROWS, labels=labels_for(ROWS, [row["id"] for row in ROWS]), **judges())
    assert with_gold.policy == with_labels.policy
    assert wanted(with_gold) == []
    assert "gold served as 600 labels" in str(with_gold)


def test_cannot_tell_counts_against_the_cheap_judge_and_is_not_asked_again():
    first = jevjudge.calibrate(ROWS, **judges())
    unsure, both = (
        jevjudge.calibrate(ROWS, labels=[{"id": name, "label": said} for name in wanted(first)], **judges())
        for said in ("can't tell", "both")
    )
    assert (bar(unsure), wanted(unsure)) == (bar(first), [])
    assert bar(both) == 0


def test_a_policy_routes_later_batches_and_falls_back_on_drift():
    policy = jevjudge.calibrate([row | {"gold": marked(row, "right")} for row in ROWS], **judges())
    steady = jevjudge.grade(pairs(1500, 1), policy=policy.policy_path, **judges())
    assert steady.guarantee["source"] == "policy"
    assert all(row["confidence"] >= bar(policy) for row in steady.verdicts if row["route"] == "accepted")
    drifted = jevjudge.grade(pairs(1500, 1, hard=3), policy=policy.policy_path, **judges())
    assert "source" not in drifted.guarantee
    assert "fell back from the policy" in str(drifted)


def test_a_policy_is_refused_for_another_version_before_the_strong_judge_is_paid():
    policy = jevjudge.calibrate(ROWS[:200], **judges() | {"cheap": Reader("cheap", version="1")}).policy_path
    options = judges() | {"cheap": Reader("cheap", version="2")}
    with pytest.raises(jevjudge.UsageError, match="version 1"):
        jevjudge.grade(ROWS[200:260], policy=policy, **options)
    assert options["strong"].calls == 0


@pytest.mark.parametrize("two_files", [True, False])
def test_compare_offers_ties_as_they_were_in_calibration(two_files):
    old, new = (
        [{"id": r["id"], "prompt": r["prompt"], "response": r[side]} for r in ROWS]
        for side in ("response_a", "response_b")
    )
    policy = jevjudge.calibrate(*([old, new] if two_files else [ROWS]), **judges()).policy_path
    options = judges()
    assert jevjudge.compare(old[:80], new[:80], policy=policy, **options).guarantee["source"] == "policy"
    assert ("tie" in options["strong"].offered) == two_files


def test_a_one_answer_comparison_is_labelled_side_by_side():
    def cheap(state, question):
        sure = 0.6 if state["response"].endswith("0") else 0.99
        return dict.fromkeys(question.labels, 0.0) | {"supported": sure, "hallucinated": 1 - sure}

    def strong(state, question):
        return "hallucinated" if state["response"].endswith("0") else "supported"

    old, new = (
        [{"id": n, "prompt": f"Q{n}", "evidence": "E", "response": f"{side} {n}"} for n in range(300)]
        for side in "xy"
    )
    options = {"cheap": cheap, "strong": strong, "task": "grounded", "quiet": True}
    result = jevjudge.calibrate(old, new, **options)
    assert result.summary["calibration"]["items"] == 300
    assert {name.partition(":")[2] for name in wanted(result)} == {"old", "new"}
    assert result.policy.bar("grounded", None) == 0.6001
    under_policy = jevjudge.compare(old, new, policy=result.policy_path, **options)
    assert under_policy.guarantee["source"] == "policy"
    for each in (result, under_policy, jevjudge.compare(old, new, **options)):
        assert "2% of the answers' verdicts differ" in str(each)


def test_each_group_gets_its_own_threshold():
    rows = pairs(300, hard=0, group="easy") + pairs(300, 1, hard=1, group="hard", prefix="h")
    rows += pairs(10, 2, group="rare", prefix="r")
    rows = [row | {"gold": marked(row, "right")} for row in rows]
    result = jevjudge.calibrate(rows, by_group=True, **judges())
    assert bar(result, "easy") == 0
    assert bar(result, "hard") > 0.8
    assert bar(result, "rare") == bar(result, "unseen") == float("inf")
    assert "rare: escalate all (only 10 items)" in str(result)
    unlabelled = jevjudge.calibrate([row | {"gold": None} for row in rows], by_group=True, **judges())
    assert {name[0] for name in wanted(unlabelled)} == {"i", "h"}


def test_a_group_left_out_is_escalated_by_the_policy():
    result = jevjudge.calibrate(
        ROWS + pairs(9, 1, group="math", prefix="m"), always_strong="math", **judges()
    )
    assert bar(result) < bar(result, "math") == float("inf")


def test_the_cheapest_strong_judge_that_keeps_up_is_chosen():
    rows = [row | {"gold": marked(row, "right")} for row in ROWS]
    strong = [
        Reader("strong", cost=0.01),
        Reader("twin", follows="strong", cost=0.002),
        Reader("weak", follows="cheap", cost=0.0001),
    ]
    result = jevjudge.calibrate(rows, **judges() | {"strong": strong})
    assert (result.policy.strong.name, result.guarantee["against"]) == ("python:twin", "python:strong")
    assert "weak: not shown to keep up with strong" in str(result)
    assert result.summary["calls"]["strong"]["made"] == 3 * 600
    assert result.cost == pytest.approx(600 * 0.0121)


def test_only_the_sample_is_paid_for():
    options = judges()
    priced = jevjudge.calibrate(ROWS, sample=200, dry_run=True, **options)
    assert options["strong"].calls == 0
    result = jevjudge.calibrate(ROWS, sample=200, **options)
    assert options["strong"].calls == 200
    assert priced.summary["cost_usd"]["low"] == pytest.approx(result.cost)
    assert "A random 200 of 600" in str(result)


def test_too_few_clusters_certify_nothing(capsys):
    rows = [row | {"cluster": str(n % 40)} for n, row in enumerate(pairs(400, hard=0))]
    result = jevjudge.calibrate(rows, **judges() | {"strong": Reader("right"), "quiet": False})
    assert "clusters" not in capsys.readouterr().err
    assert bar(result) == float("inf")
    assert "at least 149 independent items" in str(result)
    assert "weights clusters equally" in str(result)


def test_confidence_that_is_noise_is_called_useless():
    prompts = [row["prompt"] for row in ROWS]
    random.Random(0).shuffle(prompts)
    noise = [row | {"prompt": prompt} for row, prompt in zip(ROWS, prompts, strict=True)]
    assert "of no use" in str(jevjudge.calibrate(noise, **judges()))
    assert "of no use" not in str(jevjudge.calibrate(ROWS, **judges()))


def test_a_capped_run_writes_no_policy(tmp_path):
    result = jevjudge.calibrate(ROWS[:200], max_cost=0.5, out=tmp_path / "run", **judges())
    assert (result.exit_code, result.policy) == (3, None)
    assert not (tmp_path / "run" / "policy.json").exists()


def test_labels_typed_into_the_queue_survive_a_rerun_in_its_folder(tmp_path):
    first = jevjudge.calibrate(ROWS[:200], out=tmp_path / "run", **judges())
    queue, typed = first.folder / "to-label.jsonl", labels_for(ROWS, wanted(first)[:5])
    queue.write_text("".join(json.dumps(row) + "\n" for row in typed))
    jevjudge.calibrate(ROWS[:200], out=tmp_path / "run", labels=queue, **judges())
    assert [row for row in read_rows(queue) if row["label"]] == typed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strong": "human"}, "name one with --strong"),
        ({"rule": "best"}, "--rule is one of"),
        ({"threshold": 0.9}, "does not apply"),
        ({"margin": 0.02}, "does not apply"),
        ({"labels": [{"id": "item-1", "label": "C"}]}, "expected one of"),
        ({"labels": [{"id": "r0a1", "label": "1"}]}, "--import"),
    ],
)
def test_mistakes_are_refused_before_any_call(options, message):
    given = judges()
    with pytest.raises(jevjudge.UsageError, match=message):
        jevjudge.calibrate(ROWS[:20], **given | options)
    assert given["cheap"].calls == 0


@needs_data
@pytest.mark.parametrize("rule", ["certified", "point", "lower-bound"])
def test_the_command_on_a_recording(rule, tmp_path):
    common = [str(DATA / "recorded" / "judgebench_gpt4o.jsonl.gz"), "--cheap", "recorded:jev-1.14"]
    common += ["--strong", "recorded:gpt-5-mini"]
    ran = CliRunner().invoke(main, ["calibrate", *common, "--rule", rule, "--out", "run"])
    assert ran.exit_code == 0, ran.output
    assert ("promises nothing" in ran.output) == (rule != "certified")
    assert 0.5 <= load_policy("run").bar("pairwise", "math") < 0.9
    assert CliRunner().invoke(main, ["grade", *common, "--policy", "run/policy.json"]).exit_code == 0
    refused = CliRunner().invoke(
        main, ["grade", *common[:-1], "recorded:o1-mini", "--policy", "run/policy.json"]
    )
    assert refused.exit_code == 2


def test_a_strong_judge_that_fails_is_not_easy_to_match():
    rows = [row | {"gold": marked(row, "right")} for row in ROWS]

    def nonsense(state, question):
        return "nonsense"

    assert jevjudge.calibrate(rows, **judges() | {"strong": nonsense}).policy is None
    nonsense.cost_per_call = 0.0
    broken = jevjudge.calibrate(rows, **judges() | {"strong": nonsense})
    assert bar(broken) >= bar(jevjudge.calibrate(rows, **judges())) > 0


def test_several_rubrics_are_labelled_and_frozen_apart():
    rubrics = [
        replace(built_in("pairwise"), name=name, instructions=f"Pick the {name}.")
        for name in ("truer", "kinder")
    ]
    first = jevjudge.calibrate(ROWS[:300], rubric=rubrics, **judges())
    ids = [name.removesuffix(":truer") for name in wanted(first) if name.endswith(":truer")]
    labels = [row | {"id": row["id"] + ":truer"} for row in labels_for(ROWS, ids)]
    second = jevjudge.calibrate(ROWS[:300], rubric=rubrics, labels=labels, **judges())
    assert (
        second.policy.bar("truer", None)
        < second.policy.bar("kinder", None)
        == first.policy.bar("kinder", None)
    )
    assert [frozen.promise for frozen in second.policy.rubrics.values()] == ["accuracy", "agreement"]
    assert all(name.endswith(":kinder") for name in wanted(second))


def test_over_http_a_second_calibration_is_free_and_a_url_stays_with_its_provider(monkeypatch):
    with Providers() as hosted, Providers() as own:
        for name, value in hosted.env.items():
            monkeypatch.setenv(name, value)
        strong = ["typesafe:jev-strong", "openai-compatible:mine"]
        options = {"cheap": "typesafe:jev-1.14.0", "strong": strong, "strong_url": own.v1, "quiet": True}
        first = jevjudge.calibrate(ROWS[:20], **options)
        assert (first.complete, len(hosted.log), len(own.log)) == (True, 60, 20)
        second = jevjudge.calibrate(ROWS[:20], labels=labels_for(ROWS, ["item-0"]), **options)
        assert (second.complete, len(hosted.log), len(own.log)) == (True, 60, 20)


def test_a_group_that_calibration_never_saw_is_named_and_priced_before_any_call():
    policy = jevjudge.calibrate(pairs(300, hard=0.1, group="chat"), **judges()).policy_path
    rows = pairs(60, 1, group="law") + pairs(40, 2, group="Chat", prefix="c")
    priced = jevjudge.grade(rows, policy=policy, dry_run=True, **judges())
    assert "60 items all go to the strong judge, since calibration never saw their group: law." in str(priced)
    assert priced.summary["cost_usd"]["low"] == pytest.approx(0.6)


def test_a_strong_judge_that_cannot_keep_up_is_asked_no_more_labels():
    class Guesser(Reader):
        async def judge(self, state, question):
            return random.Random(state["prompt"]).choice("AB")

    options = judges() | {"strong": [Reader("strong", cost=0.01), Guesser("weak", cost=0.001)]}
    first = jevjudge.calibrate(ROWS, **options)
    labels = first.summary["calibration"]["labels"]
    assert f"{labels['disagreements']} disagreements with no label counted against the cheap" in str(first)
    assert f"{labels['wanted_for_rivals']} disagreements with no label counted against another" in str(first)
    second = jevjudge.calibrate(ROWS, labels=labels_for(ROWS, wanted(first)[:50]), **options)
    assert second.summary["calibration"]["labels"]["wanted_for_rivals"] == 0 < len(wanted(second))


def test_no_review_is_suggested_when_labels_can_save_nothing():
    said = str(jevjudge.calibrate(pairs(1000, hard=0.01), **judges() | {"strong": Reader("right")}))
    assert "unlikely to save anything" in said
    assert "jevjudge review" not in said


def test_an_interval_that_spans_everything_is_headlined_with_no_figure():
    result = jevjudge.compare(ROWS, budget=0.04, **judges())
    assert result.summary["sentences"]["headline"].startswith(
        "Inconclusive: too little evidence on 600 pairs"
    )
    assert '"big">Unknown' in (result.folder / "report.html").read_text(encoding="utf-8")
