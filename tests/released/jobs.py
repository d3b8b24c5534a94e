"""The commands whose outputs are frozen in `v1/`. They run in a folder that holds the inputs."""

PORT = 48731
"""The ledger knows a judge by its address, so the frozen replies need the one that gave them."""

_CHEAP = "--cheap typesafe:jev-1.14.0 --ledger ledger.sqlite --quiet"
_JUDGES = f"{_CHEAP} --strong openai:gpt-6-astra"
_PAIRS = "compare old.jsonl new.jsonl"
_FEW = "grade few.jsonl --rubric tone.toml --tolerance 0"

RUNS = {
    "compare": f"{_PAIRS} {_JUDGES} --tolerance 0.02 --gate no-worse --csv",
    "compare-answers": f"{_PAIRS} {_JUDGES} --tolerance 0.02 --rubric tone.toml",
    "calibration": f"calibrate old.jsonl new.jsonl {_JUDGES} --tolerance 0.2",
    "by-policy": f"{_PAIRS} {_JUDGES} --policy calibration/policy.json",
    "by-people": f"{_PAIRS} {_CHEAP} --strong human --threshold 0.7 --audit 0",
    "labelled": f"{_PAIRS} {_CHEAP} --strong human --threshold 0.7 --audit 0 --labels by-people/labels.jsonl",
    "anthropic": f"{_FEW} --cheap openai-decisions:gpt-6-luna --strong anthropic:claude-opus-5-6 "
    "--ledger ledger.sqlite --quiet",
    "google": f"{_FEW} --cheap google-decisions:gemini-decision-1 --strong google:gemini-3.5-flash "
    "--ledger ledger.sqlite --quiet",
    "chat": f"{_FEW} {_CHEAP} --strong openai-chat:gpt-6-astra --strong-effort medium --explain",
    "compatible": f"{_FEW} {_CHEAP} --strong openai-compatible:own --strong-url http://127.0.0.1:{PORT}/v1",
    "study": "study study.toml --ledger ledger.sqlite --max-cost 5 --quiet",
}


def words(name):
    return [*RUNS[name].split(), "--out", name]
