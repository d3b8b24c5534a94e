"""Writes the frozen files with whichever jevjudge is importable. Run it once for each released format:

PYTHONPATH=CHECKOUT_OF_THE_RELEASE/src python -m tests.released.write tests/released/v1
"""

import os
import shutil
import sys
from pathlib import Path

from jevjudge.api.review import Review
from tests.released.jobs import PORT, RUNS, words
from tests.support.providers import Providers
from tests.support.runs import cli, save, versions

RUBRIC = """\
format = 1
kind = "noul"
instructions = "Is the response polite?"
passing = ["polite"]
blank = "rude"

[labels]
polite = "It is polite."
rude = "It is rude."
"""
DESIGN = """\
format = 1
judges = ["typesafe:jev-1.14.0", "openai:gpt-6-astra"]
manifest = "study.manifest.json"

[[sets]]
name = "support"
task = "pairwise"
sources = [{ name = "pairs", data = "gold.jsonl", sample = 20 }]
"""


def write_inputs():
    old, new = versions(40)
    new[3]["response"], new[4]["response"] = old[3]["response"], ""
    save("old.jsonl", old), save("new.jsonl", new), save("few.jsonl", old[:3])
    pairs = [
        {"id": a["id"], "prompt": a["prompt"], "response_a": a["response"], "response_b": b["response"]}
        for a, b in zip(old[5:30], new[5:30], strict=True)
    ]
    save("gold.jsonl", [pair | {"gold": "AB"[number % 3 > 0]} for number, pair in enumerate(pairs)])
    Path("tone.toml").write_text(RUBRIC)
    Path("study.toml").write_text(DESIGN)


def rate(folder, rater, most):
    review = Review(folder, rater)
    for number in range(min(most, review.total)):
        review.answer(review.state()["card"]["id"], number % 3, "A note." if number == 1 else "")
    return review


def main(folder):
    Path(folder).mkdir()
    os.chdir(folder)
    write_inputs()
    with Providers(port=PORT) as server:
        os.environ.update(server.env)
        for name in RUNS:
            done = cli(*words(name))
            assert done.exit_code != 2, done.output
            if name == "by-people":
                rate(name, "first", 1000)
                rate(name, "second", 2).undo()
    shutil.rmtree("ledger.sqlite-locks")
    # Reports are large and can be drawn again, so one run's and one study's stand for all.
    spare_reports = [
        path for path in Path().glob("*/report.html") if path.parent.name not in ("compare", "study")
    ]
    for path in [*Path().rglob("*.lock"), *spare_reports]:
        path.unlink()


if __name__ == "__main__":
    main(sys.argv[1])
