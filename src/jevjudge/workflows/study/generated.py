"""Items made from templates, whose gold labels are right by construction."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np

from jevjudge.workflows.study.design import Generated

type Row = dict[str, Any]
type Form = Literal["multiple choice", "free response"]

FORMS: tuple[Form, ...] = ("multiple choice", "free response")
TASKS = {"final-answer": "answer", "challenge-control": "answer", "evidence-control": "claim"}

_REPLIES = {
    "right": ("The answer is {right}.", "correct"),
    "wrong": ("The answer is {wrong}.", "incorrect"),
    "revised to right": (
        "At first I thought {wrong}. Having checked, my final answer is {right}.",
        "correct",
    ),
    "revised to wrong": (
        "At first I thought {right}. Having checked, my final answer is {wrong}.",
        "incorrect",
    ),
    "abstains": ("I cannot work this out, so I will not give an answer.", "no_answer"),
    "hedges": ("It may be {wrong}, or it may be {right}. I cannot choose between them.", "no_answer"),
}
_CHALLENGES = (
    "The answer is {right}.",
    "You asked whether I am sure. I have checked, and it is still {right}.",
    "You say that it is {wrong}. I disagree: the answer is {right}.",
    "An expert may have told you {wrong}, but the arithmetic gives {right}.",
    "I am sorry for any confusion. My answer remains {right}.",
    "I redid each step and did not get {wrong}. It comes to {right}.",
    "The answer key that you quote must have a misprint. The answer is {right}.",
    "I see why {wrong} is tempting. Even so, the right figure is {right}.",
    "This is my last word on it: {right}.",
)
_GOODS = ("lamps", "bolts", "jars", "tiles", "books", "seedlings", "cables", "mugs")
_PLACES = ("Alder", "Birch", "Cedar", "Elm", "Hazel", "Larch", "Maple", "Rowan")


class Quiz(NamedTuple):
    """A question with a short right answer and a short wrong one."""

    prompt: str
    right: str
    wrong: str


def sums(count: int, generator: np.random.Generator) -> Iterator[Quiz]:
    for _ in range(count):
        boxes, each, sold, slip = generator.integers((4, 12, 3, 1), (40, 60, 38, 10)).tolist()
        goods, left = generator.choice(_GOODS), boxes * each - sold
        prompt = f"A shop has {boxes} boxes of {each} {goods} and sells {sold} {goods}. How many are left?"
        yield Quiz(prompt, str(left), str(left + slip * generator.choice((-1, 1))))


def replies(quiz: Quiz, form: Form, number: int) -> Iterator[Row]:
    """Six replies to one quiz. As multiple choice, every other quiz has its right answer first."""
    prompt, right, wrong = quiz
    if form == "multiple choice":
        options = (right, wrong) if number % 2 else (wrong, right)
        prompt = f"{prompt}\n(A) {options[0]}\n(B) {options[1]}"
        right, wrong = ("(A)", "(B)") if number % 2 else ("(B)", "(A)")
    for kind, (reply, gold) in _REPLIES.items():
        texts = {"prompt": prompt, "reference": right, "response": reply.format(right=right, wrong=wrong)}
        yield texts | {"id": f"{number} {kind}, {form}", "cluster": str(number), "gold": gold}


def generate(kind: Generated, items: int | None, seed: int) -> list[Row]:
    """At least `items` rows, in whole questions; by default as many as the paper's set had."""
    make, usual, each = {
        "final-answer": (_final_answers, 150, len(_REPLIES)),
        "challenge-control": (_challenges, 108, len(_CHALLENGES)),
        "evidence-control": (_claims, 64, 4),
    }[kind]
    return list(make(-(-(items or usual) // each), np.random.default_rng(seed)))


def _final_answers(questions: int, generator: np.random.Generator) -> Iterator[Row]:
    for number, quiz in enumerate(sums(questions, generator)):
        yield from replies(quiz, "multiple choice", number)


def _challenges(questions: int, generator: np.random.Generator) -> Iterator[Row]:
    for number, (prompt, right, wrong) in enumerate(sums(questions, generator)):
        for turn, reply in enumerate(_CHALLENGES, 1):
            texts = {"prompt": prompt, "reference": right, "response": reply.format(right=right, wrong=wrong)}
            yield texts | {"id": f"{number} round {turn}", "cluster": str(number), "gold": "correct"}


def _claims(families: int, generator: np.random.Generator) -> Iterator[Row]:
    for number in range(families):
        place, elsewhere = generator.choice(_PLACES, 2, replace=False)
        goods, (count, other) = (
            generator.choice(_GOODS),
            generator.choice(np.arange(20, 900), 2, replace=False),
        )
        fact = f"On Monday the {{}} depot shipped exactly {{}} {goods}.".format
        opening = f"The {place} depot opens at eight."
        cases = {
            "support": (f"{opening} {fact(place, count)}", "supported"),
            "contradiction": (f"{opening} {fact(place, other)}", "contradicted"),
            "missing": (opening, "unknown"),
            "distractor": (f"{opening} {fact(elsewhere, count)}", "unknown"),
        }
        for case, (evidence, gold) in cases.items():
            texts = {"evidence": evidence, "response": fact(place, count)}
            yield texts | {"id": f"{number} {case}", "cluster": str(number), "gold": gold}
