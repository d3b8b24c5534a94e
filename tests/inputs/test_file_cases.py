"""Small files that are easy to misread, run through the command to see what a judge is sent."""

from collections import Counter
from pathlib import Path

import pytest

from tests.inputs.helpers import items, pairs, refusal
from tests.support.runs import FAST, cli, read_verdicts

CASES = Path(__file__).parent / "cases"


class Run:
    def __init__(self, server, command, *words):
        words = [CASES / word if "/" in word else word for word in words]
        result = cli(command, *words, out="out", **FAST)
        assert result.exit_code == 0, result.output
        self.said = " ".join(result.output.split())
        self.verdicts = read_verdicts("out")
        self.routes = Counter(row["route"] for row in self.verdicts)
        self.sent = [seen.json["state"] for seen in server.log]

    def texts(self, *fields):
        return {tuple(state[field] for field in fields) for state in self.sent}

    def pairs(self):
        return {(state["prompt"], *sorted([state["response_a"], state["response_b"]])) for state in self.sent}


@pytest.fixture
def run(loopback):
    return lambda *words: Run(loopback, *words)


def test_several_samples(run):
    done = run("compare", "several-samples/old.jsonl", "several-samples/new.jsonl")
    assert done.pairs() == {
        (f"What is {n} plus {n}?", f"GOOD: it is {2 * n}, take {k}.", f"It is {2 * n + 1}, take {k}.")
        for n in range(1, 13)
        for k in range(3)
    }
    assert (
        "several samples, each read as an item (if each list is one answer, use --map samples=): 12"
        in done.said
    )


def test_lm_eval_repeats(run):
    done = run("grade", "lm-eval-repeats/samples.jsonl")
    assert len(done.verdicts) == 48
    assert {("It is 3.", "2"), ("GOOD: 2", "2")} <= done.texts("response", "reference")


def test_inspect_choices_dropped(run):
    done = run("grade", "inspect-choices-dropped/log.eval")
    assert ("What is 1 plus 1?\n\nA) 3\nB) 2", "ANSWER: B", "B") in done.texts(
        "prompt", "response", "reference"
    )


@pytest.mark.parametrize("task", ["pairwise", "answer"])
def test_inspect_shuffled_choices(run, task):

    files = "inspect-shuffled-choices/old.eval", "inspect-shuffled-choices/new.eval"
    olds, news = ([item.state for item in items(CASES / file)] for file in files)
    done = run("compare", *files, "--task", task)
    same_letter = [
        old["prompt"] == new["prompt"]
        for old, new in zip(olds, news, strict=True)
        if old["response"] == new["response"]
    ]
    assert done.routes["identical"] == sum(same_letter) < len(same_letter)
    assert all("\nA) " in str(state).replace("\\n", "\n") for state in done.sent)


def test_inspect_completion_ignored(run):
    assert run("grade", "inspect-completion-ignored/log.eval").texts("response") == {("GOOD: 2",)}


def test_promptfoo_vars_dropped(run):
    done = run("grade", "promptfoo-vars-dropped/results.json", "--task", "score")
    assert done.texts("prompt", "response") == {
        ("Reply as persona=baker\n\nmessage: Do you sell rye?", "Yes, on Fridays."),
        ("Reply as persona=baker\n\nmessage: When do you close?", "At five."),
    }


def test_promptfoo_reference_dropped(run):
    assert run("grade", "promptfoo-reference-dropped/results.json").texts("prompt", "reference") == {
        ("What is our refund window?", "Fourteen days."),
        ("When do we open?", "At nine."),
    }


def test_promptfoo_session_var(run):
    done = run("compare", "promptfoo-session-var/old.json", "promptfoo-session-var/new.json")
    assert len(done.verdicts) == 12
    assert done.pairs() == {
        (f"What is {n} plus {n}?", f"GOOD: {2 * n}", f"It is {2 * n + 1}.") for n in range(1, 13)
    }


def test_promptfoo_thinking_prefix(run):
    done = run("compare", "promptfoo-thinking-prefix/results.json")
    assert (done.routes, done.sent) == ({"identical": 12}, [])


def test_sheet_per_version(run):
    done = run("compare", "sheet-per-version/book.xlsx", "--old", "baseline", "--new", "candidate")
    assert ("What is 1 plus 1?", "GOOD: 2", "It is 3.") in done.pairs()
    book = CASES / "sheet-per-version/book.xlsx"
    assert pairs(book, old="candidate", new="Baseline")[0].state["response_a"] == "GOOD: 2"
    assert 'no sheet is named "v3"' in refusal(pairs, book, old="baseline", new="v3")


@pytest.mark.parametrize("file", ["lighteval.jsonl", "mlflow.json", "sheet.csv"])
def test_common_names(run, file):
    done = run("grade", f"common-names-refused/{file}")
    assert done.texts("prompt", "response", "reference") == {("What is 1 plus 1?", "GOOD: 2", "2")}


@pytest.mark.parametrize("new", ["new.json", "two-calls.json"])
def test_deepeval_position_names(run, new):
    done = run("compare", "deepeval-position-names/old.json", f"deepeval-position-names/{new}")
    assert done.pairs() == {
        (f"What is {n} plus {n}?", f"GOOD: {2 * n}", f"It is {2 * n + 1}.") for n in (1, 2, 3)
    }


def test_trace_without_input(run):
    done = run("grade", "trace-without-input/traces.json", "--task", "score")
    assert done.texts("prompt", "response") == {("What is 1 plus 1?", "GOOD: 2")}
    assert "spans with no input, left out: 1" in done.said


def test_a_dotted_map_enters_a_cell_of_json(run):
    Path("a.csv").write_text('Request,Result\n"{""ask"": {""text"": ""p""}}","{""said"": [""x"", ""r""]}"\n')
    done = run(
        "grade",
        "a.csv",
        "--task",
        "score",
        "--map",
        "prompt=request.ask.text",
        "--map",
        "response=Result.said.1",
    )
    assert done.texts("prompt", "response") == {("p", "r")}
