"""Accuracy and error AUROC of the embedded judges, on the public data in ../shared/data.

    python -m benchmarks.local_accuracy [--quick] [--judge MODEL] [SET ...]

All sets take about 30 minutes of CPU. Replies are kept in the ledger, so a second run is instant.
Prompts were chosen on HaluEval's first 100 questions, on MT-Bench, LLMEval and Chatbot Arena pairs
and on the examples; none of those rows is here.
"""

import argparse
import asyncio
import gzip
import json
import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from jevjudge.core.item import State, swap_sides
from jevjudge.core.request import TIE, Request
from jevjudge.core.rubric import Rubric, built_in
from jevjudge.core.settings import Settings
from jevjudge.core.spec import JudgeSpec
from jevjudge.engine.answer import Answer
from jevjudge.engine.lane import Lane
from jevjudge.engine.session import Session
from jevjudge.judges.local import LocalJudge
from jevjudge.judges.local.embedded import embedded_judges
from jevjudge.stats.confidence import error_auroc

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
Rows = list[tuple[State, str]]
ANSWERS = {"right_answer": "supported", "hallucinated_answer": "hallucinated"}


def read(name: str) -> list[dict[str, Any]]:
    text = gzip.decompress((DATA / name).read_bytes()).decode()
    return (
        json.loads(text) if text.startswith("[") else [json.loads(line) for line in text.split("\n") if line]
    )


def halueval() -> list[dict[str, Any]]:
    return read("benchmarks/halueval/qa_one-turn_data.json.gz")[100:]


def answered(row: dict[str, Any], answer: str, **more: str) -> State:
    return {"prompt": row["question"], **more, "response": row[answer]}


def llmbar() -> Rows:
    return [
        (
            {"prompt": r["input"], "response_a": r["output_1"], "response_b": r["output_2"]},
            "AB"[r["label"] - 1],
        )
        for r in read("benchmarks/llmbar/Natural/dataset.json.gz")
    ]


def grounded() -> Rows:
    return [
        (answered(r, a, evidence=r["knowledge"]), gold) for r in halueval() for a, gold in ANSWERS.items()
    ]


def grounded_long_evidence() -> Rows:
    """Each question's passage after 3,000 words of other questions' passages."""
    rows, rng = halueval(), random.Random(0)
    cases = []
    for row in rows[:200]:
        filler = " ".join(
            " ".join(other["knowledge"] for other in rng.sample(rows[200:], 100)).split()[:3000]
        )
        cases += [(answered(row, a, evidence=f"{filler}. {row['knowledge']}"), g) for a, g in ANSWERS.items()]
    return cases


def grounded_summaries() -> Rows:
    """RM-Bench's one-sentence answers, with and without a planted error, against its right long answer."""
    return [
        ({"prompt": row["prompt"], "evidence": row["chosen"][1], "response": row[side][0]}, gold)
        for row in read("benchmarks/rm_bench/chat_filtered.json.gz")
        for side, gold in (("chosen", "supported"), ("rejected", "hallucinated"))
    ]


def grounded_long_response() -> Rows:
    """Four passages retold word for word, with or without a hallucinated sentence about one among them."""
    rows, rng = halueval(), random.Random(0)
    cases = []
    for row in (row for row in rows[:200] if len(row["hallucinated_answer"].split()) > 7):
        passages = [other["knowledge"] for other in rng.sample(rows[200:], 3)] + [row["knowledge"]]
        spoiled = passages.copy()
        spoiled.insert(rng.randrange(5), row["hallucinated_answer"])
        for response, gold in ((passages, "supported"), (spoiled, "hallucinated")):
            cases.append(({"evidence": " ".join(passages[::-1]), "response": " ".join(response)}, gold))
    return cases


def grounded_real_answers() -> Rows:
    """Real models' summaries and answers, half of them hallucinated by o3-mini-high's verdict."""
    rows = read("recorded/faithjudge_46_models.jsonl.gz")
    random.Random(0).shuffle(rows)
    cases = [(row["state"], row["judgments"]["o3-mini-high"][0]["verdict"]) for row in rows if row["state"]]
    by_label = ([case for case in cases if case[1] == label] for label in ANSWERS.values())
    return [case for pair in zip(*by_label, strict=False) for case in pair]


def claims() -> Rows:
    """The right answer, the hallucinated one, and the right one against another question's passage."""
    rows = halueval()
    return [
        (answered(row, answer, evidence=source["knowledge"]), gold)
        for row, other in zip(rows, rows[::-1], strict=True)
        for answer, source, gold in (
            ("right_answer", row, "supported"),
            ("hallucinated_answer", row, "contradicted"),
            ("right_answer", other, "unknown"),
        )
    ]


def answers_with_reference() -> Rows:
    """GSM8K's right and wrong numbers inside a sentence, with the right one as the reference."""
    rows = read("recorded/jev_gsm8k.jsonl.gz")
    right = {row["cluster"]: row["state"]["response"] for row in rows if row["gold"] == "correct"}
    return [
        (
            {
                "prompt": row["state"]["prompt"],
                "reference": right[row["cluster"]],
                "response": f"So it comes to {row['state']['response']}.",
            },
            row["gold"],
        )
        for row in rows
    ]


def answers_alone() -> Rows:
    return [(row["state"], row["gold"]) for row in read("recorded/jev_gsm8k.jsonl.gz")]


def short_pairs() -> Rows:
    return [(state, gold) for state, gold in llmbar() if sum(map(len, state.values())) < 700]


def best_of_three() -> Rows:
    """LLMBar's shorter pairs, shuffled with the better reply to another prompt."""
    pairs = short_pairs()
    rng, cases = random.Random(0), []
    for (state, gold), (other, its_gold) in zip(pairs, pairs[1:] + pairs[:1], strict=True):
        replies = [state["response_a"], state["response_b"], other[f"response_{its_gold.lower()}"]]
        rng.shuffle(replies)
        best = "ABC"[replies.index(state[f"response_{gold.lower()}"])]
        cases.append(({"prompt": state["prompt"], "responses": dict(zip("ABC", replies, strict=True))}, best))
    return cases


@dataclass(frozen=True)
class Trial:
    rubric: Rubric
    rows: Callable[[], Rows]
    size: int


TRIALS = {
    "grounded": Trial(built_in("grounded"), grounded, 800),
    "grounded-summaries": Trial(built_in("grounded"), grounded_summaries, 60),
    "grounded-long-evidence": Trial(built_in("grounded"), grounded_long_evidence, 40),
    "grounded-long-response": Trial(built_in("grounded"), grounded_long_response, 40),
    "grounded-real-answers": Trial(built_in("grounded"), grounded_real_answers, 120),
    "claim": Trial(built_in("claim"), claims, 300),
    "pairwise": Trial(built_in("pairwise"), llmbar, 100),
    "pairwise-ties": Trial(built_in("pairwise").with_ties(True), llmbar, 48),
    "best-of": Trial(built_in("best-of"), best_of_three, 30),
    "answer": Trial(built_in("answer"), answers_with_reference, 40),
    "answer-alone": Trial(built_in("answer"), answers_alone, 40),
    "score": Trial(built_in("score"), short_pairs, 30),
}


async def probabilities(lane: Lane, requests: list[Request]) -> np.ndarray:
    """A row for each request. One that fails gets zeros, which count as wrong."""
    shares = np.zeros((len(requests), len(requests[0].questions[0].labels)))

    def receive(row: int, answer: Answer) -> None:
        if answer.judgments and answer.judgments[0].probabilities:
            shares[row] = list(answer.judgments[0].probabilities.values())

    lane.judge.check(requests)
    await lane.ask(enumerate(requests), receive)
    if lane.stop:
        raise lane.stop
    return shares


def requests_for(rubric: Rubric, state: State) -> list[Request]:
    if rubric.is_pairwise:
        states = [state, swap_sides(state)]
    elif rubric.task == "score":
        states = [
            {"prompt": state["prompt"], "response": state[side]} for side in ("response_a", "response_b")
        ]
    else:
        states = [state]
    return [Request(rubric.select(one), (rubric.question(len(one.get("responses", ()))),)) for one in states]


async def measure(lane: Lane, rubric: Rubric, rows: Rows) -> str:
    """A tie earns half. A score is right when the better reply of a pair gets the higher level."""
    requests = [request for state, _ in rows for request in requests_for(rubric, state)]
    labels = list(requests[0].questions[0].labels)
    shares = await probabilities(lane, requests)
    if rubric.is_pairwise:
        shares = (shares[::2] + shares[1::2][:, [1, 0, 2][: len(labels)]]) / 2
    verdicts, confidence = np.array(labels)[shares.argmax(1)], shares.max(1)
    if rubric.task == "score":
        verdicts = np.array([TIE, "A", "B"])[np.sign(shares[::2].argmax(1) - shares[1::2].argmax(1))]
        confidence = np.minimum(confidence[::2], confidence[1::2])
    gold = np.array([gold for _, gold in rows])
    right, tied = (verdicts == gold) & (confidence > 0), verdicts == TIE
    by_gold = ", ".join(f"{label} {right[gold == label].mean():.0%}" for label in sorted(set(gold)))
    return (
        f"n={len(rows)}, accuracy {np.mean(right + tied / 2):.1%}, ties {tied.sum()}, "
        f"failed {np.sum(confidence == 0)}, error AUROC {error_auroc(right, confidence):.2f} (right: {by_gold})"
    )


async def run(names: list[str], model: str | None, most_rows: int | None, ledger: Path) -> None:
    specs = {n: JudgeSpec("local", model) if model else embedded_judges(TRIALS[n].rubric)[0] for n in names}
    judges = {spec: LocalJudge(spec) for spec in specs.values()}
    settings = Settings(ledger=ledger)
    async with Session(judges.values(), settings, command="benchmark", fingerprint=repr(specs)) as session:
        for name, spec in specs.items():
            trial = TRIALS[name]
            rows = trial.rows()[: trial.size][:most_rows]
            figures = await measure(session.lanes[judges[spec]], trial.rubric, rows)
            print(f"{name}, {spec.model}: {figures}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", metavar="SET", help=", ".join(TRIALS))
    parser.add_argument("--judge", help="a model to measure in place of the embedded one")
    parser.add_argument("--rows", type=int, help="the most rows of each set")
    parser.add_argument("--quick", dest="rows", action="store_const", const=6, help="six rows of each set")
    parser.add_argument("--ledger", type=Path, default=Settings().ledger)
    options = parser.parse_args()
    asyncio.run(run(options.sets or list(TRIALS), options.judge, options.rows, options.ledger))


if __name__ == "__main__":
    main()
