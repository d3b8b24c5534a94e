"""Comparisons whose every verdict is known beforehand."""

import random
import re

import jevjudge

ERROR = {"code": 429, "message": "Rate limit reached"}


def quality(text):
    """An answer with no mark of quality is worse than any that has one."""
    found = re.search(r"quality=(\d)", str(text))
    return int(found[1]) if found else -1


def by_quality(state, question):
    if "response" in state:
        passes = quality(state["response"]) >= 5
        return dict(zip(question.labels, (0.9, 0.1) if passes else (0.1, 0.9), strict=True))
    lead = quality(state["response_a"]) - quality(state["response_b"])
    best = "A" if lead > 0 else "B" if lead < 0 else "tie"
    return {label: 0.9 if label == best else 0.05 for label in question.labels}


def answers(outcomes, groups=None):
    """Old's and new's rows, for a string with w, t or l for each of new's wins, ties and losses."""
    old, new = [], []
    for number, outcome in enumerate(outcomes):
        row = {"id": f"q{number}", "prompt": f"Question {number}?", "evidence": "The facts."}
        if groups and groups[number]:
            row["group"] = groups[number]
        marks = {"w": (2, 8), "t": (8, 8), "l": (8, 2), "f": (2, 2)}[outcome]
        old.append(row | {"response": f"Old's answer to question {number}. quality={marks[0]}"})
        new.append(row | {"response": f"New's answer to question {number}. quality={marks[1]}"})
    return old, new


def mixed(wins, losses, ties=0, seed=0):
    outcomes = list("w" * wins + "l" * losses + "t" * ties)
    random.Random(seed).shuffle(outcomes)
    return outcomes


def changed(rows, numbers, **fields):
    numbers = set(numbers)
    return [row | fields if number in numbers else row for number, row in enumerate(rows)]


def compare(*data, **options):
    return jevjudge.compare(*data, **{"cheap": by_quality, "strong": "none", "quiet": True} | options)
