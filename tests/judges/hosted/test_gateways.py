"""Clouds, gateways and Ollama."""

import random
import re
import shlex
from pathlib import Path

import pytest

from jevjudge.core.errors import UsageError
from jevjudge.judges.base import Action, Reply
from jevjudge.judges.registry import build_judge, parse_spec
from tests.judges.hosted.asking import COMPATIBLE, JEV, OPENAI, ask, ask_each, judge_at, pair
from tests.support.runs import cli

PAGE = (Path(__file__).resolve().parents[3] / "docs/judges.md").read_text(encoding="utf-8")
BEDROCK = "bedrock:global.anthropic.claude-opus-5-6"


@pytest.mark.parametrize("provider", ["azure", "bedrock", "google-cloud", "openrouter", "litellm", "ollama"])
def test_the_documented_line_works(server, monkeypatch, tmp_path, provider):
    if provider == "bedrock":
        pytest.importorskip("boto3")
    [(variables, command)] = re.findall(rf"^(.*)jevjudge (check --strong {provider}:.*)$", PAGE, re.MULTILINE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CHEAP_KEY", "KEY")
    for assignment in variables.split():
        monkeypatch.setenv(*assignment.split("="))
    server.key = "KEY" if "=KEY" in variables else None
    server.unsupported = ("max_tokens",) if provider in ("azure", "litellm") else ()
    command, has_url = re.subn(r"https?://[^/ ]+", server.url, command)
    if not has_url:
        command += f" --strong-url {server.v1 if provider == 'openrouter' else server.url}"
    done = cli(*shlex.split(command), cheap=JEV, cheap_key_env="CHEAP_KEY")
    assert done.exit_code == 0, done.output
    assert sum(server.answered.values()) == len(server.log) == 2
    assert "price is unknown" not in done.output


@pytest.mark.parametrize(
    ("ending", "path"),
    [
        ("/", "/openai/v1/chat/completions"),
        ("/openai/v1/", "/openai/v1/chat/completions"),
        ("?api-version=2026-06-01", "/openai/deployments/judge/chat/completions?api-version=2026-06-01"),
        (
            "/openai/deployments/judge/chat/completions?api-version=2026-06-01",
            "/openai/deployments/judge/chat/completions?api-version=2026-06-01",
        ),
    ],
)
def test_azure_takes_each_form_of_its_url(server, monkeypatch, ending, path):
    server.key = "for-azure"
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", server.key)
    assert isinstance(ask(judge_at(server, "azure:judge", url=server.url + ending)), Reply)
    assert server.log[0].path == path


def test_bedrock_makes_no_hidden_retry(server, monkeypatch):
    pytest.importorskip("boto3")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "id")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "secret")
    server.script = ["500"]
    result = ask(judge_at(server, BEDROCK, url=server.url))
    assert (len(server.log), result.action) == (1, Action.RETRY)


def test_a_bedrock_key_needs_https(server, monkeypatch):
    pytest.importorskip("boto3")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "for-bedrock")
    with pytest.raises(UsageError, match="https://"):
        judge_at(server, BEDROCK, url=server.url).check()


def test_a_server_that_refuses_max_tokens_gets_its_successor(server):
    server.unsupported = ("max_tokens",)
    judge = judge_at(server, COMPATIBLE, max_tokens=99)
    request = pair(prompt='Say "max_tokens": 5')
    before = judge.encode(request)
    assert all(isinstance(reply, Reply) for reply in ask_each(judge, [request] * 2))
    assert [seen.json.get("max_completion_tokens") for seen in server.log] == [None, 99, 99]
    assert judge.encode(request) == before
    assert server.log[0].json["messages"] == server.log[1].json["messages"]


def test_a_limit_that_is_too_large_is_not_renamed_away(server):
    server.script = [(400, {"error": {"message": "max_tokens over 2048 is not supported"}})]
    assert not isinstance(ask(judge_at(server, COMPATIBLE)), Reply)


def test_litellm_without_a_url_is_refused(server, monkeypatch):
    monkeypatch.setenv("LITELLM_API_KEY", "for-litellm")
    with pytest.raises(UsageError, match="needs a URL"):
        build_judge(parse_spec("litellm:gpt-6-astra")).check()


@pytest.mark.parametrize(
    ("name", "half", "other_half"),
    [
        (JEV, {"url": "https://openrouter.ai/api"}, {"key_env": "OPENROUTER_API_KEY"}),
        (JEV, {"key_env": "OPENROUTER_API_KEY"}, {"url": "https://openrouter.ai/api"}),
        (OPENAI, {"url": "https://api.groq.com/openai/v1"}, {"key_env": "GROQ_API_KEY"}),
        (OPENAI, {"key_env": "OPENROUTER_API_KEY"}, {"url": "https://openrouter.ai/api/v1"}),
    ],
)
def test_one_provider_s_key_is_not_sent_to_another(server, monkeypatch, name, half, other_half):
    """`check` makes no call."""
    monkeypatch.setenv("OPENROUTER_API_KEY", "for-openrouter")
    monkeypatch.delenv("TYPESAFE_BASE_URL")
    monkeypatch.delenv("OPENAI_BASE_URL")
    with pytest.raises(UsageError, match="another provider"):
        judge_at(server, name, **half).check()
    judge_at(server, name, **half, **other_half).check()


def prose(words):
    vocabulary = [
        "The",
        "second",
        "answer",
        "gives",
        "a",
        "clearer",
        "reason,",
        "although",
        "its",
        "final",
        "number",
        "is",
        "not",
        "right.",
    ]
    return " ".join(random.Random(0).choices(vocabulary, k=words))


@pytest.mark.parametrize("name", ["ollama:m", COMPATIBLE])
@pytest.mark.parametrize(
    ("kept", "text"),
    [
        (2050, prose(3000)),
        (4096, prose(3000)),
        (3002, prose(6000)),
        (2050, "模型的回答是否正确" * 700),
    ],
    ids=["half a window", "a whole window", "an odd window", "Chinese"],
)
def test_a_prompt_that_the_server_cut_is_too_long(server, name, kept, text):
    server.most_prompt_tokens = kept
    short, cut = ask_each(judge_at(server, name), [pair(), pair(prompt=text)])
    assert isinstance(short, Reply)
    assert not isinstance(cut, Reply) and cut.action is Action.TOO_LONG


@pytest.mark.parametrize(
    ("text", "bytes_per_token"),
    [(prose(3000), 5.5), ("word" + " " * 50_000, 50), ("=" * 50_000, 16), ("ответ модели " * 2000, 10)],
    ids=["prose", "spaces", "a rule", "Russian"],
)
def test_text_that_takes_few_tokens_is_not_taken_for_cut(server, text, bytes_per_token):
    server.bytes_per_token = bytes_per_token
    assert isinstance(ask(judge_at(server, "ollama:m"), pair(prompt=text)), Reply)
