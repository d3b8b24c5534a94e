"""Keys, URLs and proxies."""

from base64 import b64encode

import pytest

from jevjudge.core.errors import UsageError
from jevjudge.judges.base import Reply
from tests.judges.hosted.asking import (
    ANTHROPIC,
    COMPATIBLE,
    DECIDING,
    EVERY,
    JEV,
    OPENAI,
    PRICED,
    ask,
    judge_at,
)
from tests.support.providers import KEY, Providers


@pytest.mark.parametrize(
    ("name", "url", "key"),
    [
        (JEV, "TYPESAFE_BASE_URL", "TYPESAFE_API_KEY"),
        (DECIDING[1], "OPENAI_BASE_URL", "OPENAI_API_KEY"),
        (DECIDING[2], "GOOGLE_GEMINI_BASE_URL", "GOOGLE_API_KEY"),
        (OPENAI, "OPENAI_BASE_URL", "OPENAI_API_KEY"),
        (ANTHROPIC, "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"),
        ("groq:m", "GROQ_BASE_URL", "GROQ_API_KEY"),
    ],
)
def test_a_key_is_needed_only_at_the_providers_own_url(server, monkeypatch, name, url, key):
    monkeypatch.setenv(key, " ")
    assert isinstance(ask(judge_at(server, name)), Reply)
    monkeypatch.delenv(url)
    with pytest.raises(UsageError, match=key):
        judge_at(server, name).check()


@pytest.mark.parametrize("name", EVERY)
def test_the_named_variable_gives_the_key_without_stray_whitespace(server, monkeypatch, name):
    monkeypatch.setenv("MY_KEY", " my-own-key\r\n")
    server.key = "my-own-key"
    assert isinstance(ask(judge_at(server, name, key_env="MY_KEY")), Reply)


def test_a_key_that_cannot_be_a_header_is_refused_unseen(server, monkeypatch):
    monkeypatch.setenv("TYPESAFE_API_KEY", "secret\nX-Other: 1")
    with pytest.raises(UsageError, match="TYPESAFE_API_KEY") as refusal:
        judge_at(server, JEV).check()
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("given", ["sk-secret-123", "gsk_secret123"])
def test_a_key_given_in_place_of_its_variable_is_not_repeated(server, given):
    with pytest.raises(UsageError, match="not the key") as refusal:
        judge_at(server, JEV, key_env=given).check()
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize("name", [COMPATIBLE, "vllm:m", "ollama:m", "openrouter:m/m"])
def test_another_server_gets_nothing_meant_for_openai(server, monkeypatch, name):
    for variable in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(variable, "for-openai-only")
    ask(judge_at(server, name))
    assert "for-openai-only" not in repr(server.log[0].headers)


@pytest.mark.parametrize("name", [JEV, COMPATIBLE, OPENAI])
def test_secrets_in_a_url_are_used_and_never_shown(server, name):
    url = server.v1.replace("//", "//me:hunter2@") + "?token=hunter3"
    judge = judge_at(server, name, url=url)
    server.script = ["401"]
    assert "hunter" not in repr(ask(judge)) + judge.identity
    assert server.log[0].headers["authorization"] == f"Basic {b64encode(b'me:hunter2').decode()}"
    assert server.log[0].path.endswith("?token=hunter3")
    assert "hunter" not in judge_at(server, name, url=server.url + "/hunter4/v1").identity


@pytest.mark.parametrize(
    "url", ["", "localhost:8000/v1", "ftp://me:hunter2@x", "http://", "http://a b", "http://x:y"]
)
def test_a_bad_url_is_refused_unseen(server, url):
    with pytest.raises(UsageError, match="needs a URL") as refusal:
        judge_at(server, COMPATIBLE, url=url).check()
    assert "hunter" not in str(refusal.value)


@pytest.mark.parametrize("ending", ["/", "/v1", "/v1/", "/v1/systemone"])
def test_a_system_one_url_may_include_its_path(server, ending):
    assert isinstance(ask(judge_at(server, JEV, url=server.url + ending)), Reply)


def test_identity_follows_model_and_url_but_not_the_key(server, monkeypatch):
    before = [judge_at(server, name).identity for name in PRICED]
    others = [judge_at(server, JEV, url=server.url + "/other"), judge_at(server, "typesafe:jev-1.16.0")]
    assert len({*before, *(judge.identity for judge in others)}) == len(PRICED) + 2
    assert KEY not in repr(before)
    monkeypatch.setenv("OPENAI_API_KEY", "another")
    assert [judge_at(server, name).identity for name in PRICED] == before


@pytest.mark.parametrize("name", [JEV, COMPATIBLE, OPENAI, "azure:judge"])
def test_the_query_less_its_secrets_is_part_of_the_identity(server, name):
    def identity(query):
        return judge_at(server, name, url=server.v1 + query).identity

    choosing = ["", "?deployment=a", "?deployment=b", "?api-version=1", "?x=1", "?x=2", "?model_key=a"]
    choosing += [f"?deployment={digit * 32}" for digit in "12"]
    assert len(set(map(identity, choosing))) == len(choosing)
    secrets = ["key=1", "api-key=2", "accessToken=3", "code=4", "apikey=5", "sig=6&se=2027", "x=sk-7"]
    for secret in [*secrets, "x=A1b2C3d4E5f6G7h8I9j0K", "X-Amz-Signature=8&X-Amz-Date=9"]:
        assert identity(f"?{secret}") == identity("")
        assert identity(f"?b=2&{secret}&a=1") == identity("?a=1&b=2")


@pytest.mark.parametrize("name", [JEV, OPENAI, "groq:m", "google:gemini-3.5-flash"])
@pytest.mark.parametrize("variable", ["http_proxy", "ALL_PROXY"])
def test_the_environments_proxy_is_used(server, monkeypatch, name, variable):
    direct = ["127.0.0.1", "example.test, 127.0.0.0/8", "a.test,*", server.url.removeprefix("http://")]
    proxied = ["", "10.0.0.0/8,::1", "127.0.0.1:1"]
    with Providers() as proxy:
        monkeypatch.setenv(variable, proxy.url)
        for no_proxy in direct + proxied:
            monkeypatch.setenv("no_proxy", no_proxy)
            ask(judge_at(server, name))
            assert (server if no_proxy in direct else proxy).log.pop(), no_proxy


@pytest.mark.parametrize("name", [JEV, OPENAI])
def test_a_socks_proxy_is_refused_unseen(server, monkeypatch, name):
    monkeypatch.setenv("ALL_PROXY", "socks5://me:hunter2@127.0.0.1:1")
    with pytest.raises(UsageError, match="SOCKS") as refusal:
        judge_at(server, name).check()
    assert "hunter" not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("opnai:gpt-6-astra", {}, "Unknown provider"),
        (OPENAI, {"effort": "lots"}, "effort must be"),
        (ANTHROPIC, {"tier": "flex"}, "no flex tier"),
        (JEV, {"tier": "batch"}, "no batch tier"),
        (COMPATIBLE, {"tier": "batch"}, "no batch tier"),
        ("google:gemini-3.5-flash", {"tier": "batch"}, "no batch tier"),
    ],
)
def test_a_wrong_setting_is_refused_before_any_call(server, name, options, message):
    with pytest.raises(UsageError, match=message):
        judge_at(server, name, **options).check()
    assert not server.log
