"""An effort reaches the provider as it was asked for, or is refused before any call."""

import re
from pathlib import Path

import pytest

from jevjudge.core.errors import UsageError
from tests.judges.hosted.asking import ANTHROPIC, JEV, OPENAI, ask, judge_at
from tests.support.runs import cli

HAIKU = "anthropic:claude-haiku-4-5"
LEVELS = ["minimal", "low", "medium", "high", "xhigh", "max"]
PAGE = (Path(__file__).resolve().parents[3] / "docs/judges.md").read_text(encoding="utf-8")


def sent(server):
    [level] = re.findall(r'(?:effort|thinking_?level)": ?"(\w+)"', server.log[-1].body.decode().lower())
    return level


@pytest.mark.parametrize(
    ("name", "effort"),
    [
        (OPENAI, "max"),
        (ANTHROPIC, "max"),
        (ANTHROPIC, "xhigh"),
        ("azure:judge", "high"),
        ("azure:gpt-6-astra", "max"),
        ("litellm:azure/gpt-6-astra", "high"),
        ("openrouter:openai/gpt-6-astra", "xhigh"),
        ("google:gemini-3.5-flash", "minimal"),
        ("groq:openai/gpt-oss-120b", "high"),
    ],
)
def test_a_level_is_sent_as_given(server, name, effort):
    ask(judge_at(server, name, effort=effort))
    assert sent(server) == effort


@pytest.mark.parametrize(
    ("name", "effort"),
    [
        ("openai:gpt-5.4", "minimal"),
        ("openai:gpt-4.1", "low"),
        ("azure:gpt-6-astra", "minimal"),
        ("openrouter:openai/gpt-6-astra", "minimal"),
        ("anthropic:claude-sonnet-4-6", "xhigh"),
        ("google:gemini-3.1-pro-preview", "minimal"),
        ("google:gemini-2.0-flash", "high"),
        ("groq:openai/gpt-oss-120b", "xhigh"),
        ("groq:llama-3.3-70b-versatile", "high"),
    ],
)
def test_a_level_that_the_model_lacks_is_refused(server, name, effort):
    with pytest.raises(UsageError, match="must be one of none"):
        judge_at(server, name, effort=effort).check()


def test_the_documented_levels_are_those_accepted(server):
    rows = re.findall(r"^\| (`.*`) \| (`.*`) \|$", PAGE.partition("## Effort")[2].partition("\n## ")[0], re.M)
    assert rows
    for names, documented in rows:
        for name in re.findall("`(.*?)`", names):
            listed = ", ".join(["none", *re.findall("`(.*?)`", documented)])
            with pytest.raises(UsageError, match=f"one of {listed}$"):
                judge_at(server, name, effort="lots").check()


def test_a_higher_effort_never_thinks_less(server):
    with pytest.raises(UsageError, match="--max-tokens 17408"):
        judge_at(server, HAIKU, effort="high").check()
    for effort in ("low", "high"):
        ask(judge_at(server, HAIKU, effort=effort, max_tokens=17408))
    assert [seen.json["thinking"]["budget_tokens"] for seen in server.log] == [2048, 16384]


def test_the_cheap_judge_is_not_paid_before_the_refusal(server, tmp_path):
    rows = tmp_path / "rows.jsonl"
    rows.write_text('{"prompt": "2 + 2?", "response": "4"}\n')
    places = {"out": tmp_path / "out", "ledger": tmp_path / "ledger"}
    done = cli("grade", rows, task="answer", cheap=JEV, strong=OPENAI, strong_effort="minimal", **places)
    assert done.exit_code == 2 and "no effort 'minimal'" in done.output and not server.log


@pytest.mark.parametrize(
    ("name", "effort", "same"),
    [
        ("azure:judge", "high", False),
        ("openrouter:a/b", "xhigh", False),
        ("azure:gpt-6-astra", "high", True),
        ("openrouter:a/b", "high", True),
        ("vllm:m", "high", True),
    ],
)
def test_replies_made_without_their_effort_are_not_reused(server, name, effort, same):
    assert (judge_at(server, name, effort=effort).identity == judge_at(server, name).identity) == same
