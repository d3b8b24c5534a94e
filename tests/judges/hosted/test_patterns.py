"""Patterns that meet users' text."""

import random
import re

import pytest

from jevjudge.judges.state_text import state_text


@pytest.mark.parametrize(
    "state",
    [
        {"response": "<" + " " * 2_000_000},
        {"response": "<" + "\n" * 1_000_000 + "/" + "\t" * 1_000_000},
        {f"{n}a": f"<{n}b " + "<_" * 50 for n in range(50_000)},
    ],
    ids=["spaces", "spaces around a slash", "many fields and many tags"],
)
def test_large_text_is_tagged(state):
    """At these sizes a quadratic search does not end."""
    assert state_text(state).startswith("<state>")


def test_a_tag_is_found_exactly_where_its_plain_definition_finds_one():
    draw = random.Random(0)
    letters = ["a", "A", "s", "\u017f", "ß", "ss", "i", "\u0130", "\u0131", "k", "\u212a", "σ", "ς", "_", "1"]
    marked = 0
    for _ in range(20_000):
        name = draw.choice(letters) + "".join(draw.choices([*letters, ".", "-"], k=draw.randint(0, 1)))
        text = "".join(draw.choices([*letters, *"<<<<<</ \n.->", name.upper()], k=8))
        found = re.search(rf"<\s*/?\s*(state|{re.escape(name)})\b", text, re.IGNORECASE)
        assert state_text({name: text}).startswith("Only tags") == bool(found), (name, text)
        marked += bool(found)
    assert marked > 500
