"""Each way in which a provider fails gets its action, after exactly one request."""

import asyncio
import shutil
import ssl
import subprocess
import time
from email.utils import formatdate

import pytest

from jevjudge.judges import transport
from jevjudge.judges.base import Action, Failure, Reply
from jevjudge.judges.rate_limits import retry_after
from tests.judges.hosted.asking import (
    ANTHROPIC,
    COMPATIBLE,
    DECIDING,
    EVERY,
    GENERATIVE,
    JEV,
    OPENAI,
    ask,
    ask_each,
    call,
    judge_at,
    pair,
    run,
)
from tests.support.providers import KEY, Providers

ACTIONS = {
    "400": Action.REJECT,
    "401": Action.STOP,
    "402": Action.STOP,
    "404": Action.STOP,
    "quota": Action.STOP,
    "429": Action.THROTTLE,
    "no-capacity": Action.THROTTLE,
    "500": Action.RETRY,
    "503": Action.RETRY,
    "529": Action.RETRY,
    "error-200": Action.RETRY,
    "reset": Action.RETRY,
    "lost": Action.RETRY,
    "too-long": Action.TOO_LONG,
    "not-json": Action.REJECT,
}


@pytest.mark.parametrize("name", EVERY)
def test_each_fault_gets_its_action_with_no_hidden_retry(server, name):
    server.script = list(ACTIONS)
    failures = dict(zip(ACTIONS, ask_each(judge_at(server, name), [pair()] * len(ACTIONS)), strict=True))
    assert {fault: failure.action for fault, failure in failures.items()} == ACTIONS
    assert len(server.log) == len(ACTIONS)
    assert failures["429"].retry_after == pytest.approx(server.retry_after)
    assert failures["lost"].maybe_billed
    assert not failures["429"].maybe_billed


def detail(error_type):
    return {"detail": {"error_type": error_type}}


SYSTEM_ONE_TABLE = [
    (400, detail("max_tokens_exceeded"), Action.TOO_LONG),
    (413, b"<html>Too large</html>", Action.TOO_LONG),
    (400, detail("api_usage_error"), Action.STOP),
    (404, {"detail": "Not Found"}, Action.STOP),
    (415, b"", Action.STOP),
    (400, {"error": "bad body"}, Action.REJECT),
    (422, {"detail": [{"loc": ["body"], "msg": "bad", "input": "insufficient_quota"}]}, Action.REJECT),
    (401, b"no", Action.STOP),
    (403, detail("authentication_error"), Action.STOP),
    (402, detail("billing_error"), Action.STOP),
    (408, b"", Action.RETRY),
    (429, b"", Action.THROTTLE),
    (429, {"error": {"message": "Request too large for this organization"}}, Action.TOO_LONG),
    (502, b"<html>Bad gateway</html>", Action.RETRY),
    (529, detail("overloaded_error"), Action.RETRY),
    (200, {"error": {"code": 429, "message": "Slow down"}}, Action.THROTTLE),
    (200, {"error": {"code": 402, "message": "Pay"}}, Action.STOP),
    (200, detail("max_tokens_exceeded"), Action.TOO_LONG),
    (200, {"error": "upstream failed"}, Action.RETRY),
    (200, b"[]", Action.REJECT),
]


def test_system_one_error_table(server):
    server.script = [(status, body) for status, body, _ in SYSTEM_ONE_TABLE]
    failures = ask_each(judge_at(server, JEV), [pair()] * len(SYSTEM_ONE_TABLE))
    assert [failure.action for failure in failures] == [action for *_, action in SYSTEM_ONE_TABLE]


@pytest.mark.parametrize("name", [DECIDING[2], "google:gemini-3.5-flash"])
def test_google_names_its_wait_its_daily_quota_and_a_bad_key_in_the_body(server, name):
    def error(code, status, kind, **fields):
        details = [{"@type": f"type.googleapis.com/google.rpc.{kind}"} | fields]
        return code, {"error": {"code": code, "status": status, "message": "No.", "details": details}}

    server.script = [
        error(429, "RESOURCE_EXHAUSTED", "RetryInfo", retryDelay="7s"),
        error(
            429, "RESOURCE_EXHAUSTED", "QuotaFailure", violations=[{"quotaId": "RequestsPerDayPerProject"}]
        ),
        error(400, "INVALID_ARGUMENT", "ErrorInfo", reason="API_KEY_INVALID"),
    ]
    busy, spent, refused = ask_each(judge_at(server, name), [pair()] * 3)
    assert (busy.action, busy.retry_after) == (Action.THROTTLE, 7)
    assert spent.action is refused.action is Action.STOP


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after-ms": "250", "retry-after": "9"}, 0.25),
        ({"retry-after-ms": "soon", "retry-after": "1.5"}, 1.5),
        ({"retry-after": "0"}, 0),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        ({"retry-after": "Wed, 21 Oct 999999 07:28:00 GMT"}, None),
        *[({"retry-after": nonsense}, None) for nonsense in ("", "-1", "nan", "inf", "later")],
    ],
)
def test_retry_after(headers, seconds):
    assert retry_after(headers) == seconds


def test_retry_after_as_a_date(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1_800_000_000)
    assert retry_after({"retry-after": formatdate(1_800_000_090, usegmt=True)}) == 90


@pytest.mark.parametrize("name", EVERY)
def test_a_bad_or_refused_answer_is_a_stored_reply_with_its_cost(server, name):
    causes = {"invalid": "probability out of range", "refusal": "refused"}
    causes |= {"truncated": "truncated"} if name in GENERATIVE else {}
    causes |= {"refusal": "not JSON"} if name.startswith("groq") else {}  # it has no field for one
    server.script = list(causes)
    judge = judge_at(server, name, price=(1, 2))
    for reply, cause in zip(ask_each(judge, [pair()] * len(causes)), causes.values(), strict=True):
        [judgment] = judge.decode(pair(), reply.body)
        assert (judgment.verdict, judgment.cause) == (None, cause)
        assert reply.cost > 0


@pytest.mark.parametrize("body", [{}, {"answers": None}, {"answers": {}}, {"answers": {"q0": "A"}}])
def test_a_reply_with_no_answer_is_stored_and_has_no_known_cost(server, body):
    server.script = [(200, body)]
    judge = judge_at(server, JEV)
    reply = ask(judge)
    assert isinstance(reply, Reply)
    assert reply.cost is None
    assert judge.decode(pair(), reply.body)[0].cause == "missing answer"


@pytest.mark.parametrize("name", [JEV, COMPATIBLE, OPENAI, ANTHROPIC, "google:gemini-3.5-flash", "groq:m"])
def test_a_redirect_is_not_followed(server, name):
    with Providers() as elsewhere:
        server.script = [(307, {}, {"location": elsewhere.url + "/v1/systemone"})]
        assert ask(judge_at(server, name)).action is Action.STOP
        assert not elsewhere.log


@pytest.mark.parametrize("name", [JEV, OPENAI, ANTHROPIC])
def test_a_call_that_never_left_is_not_billed(server, name):
    with Providers() as closed:
        pass
    failure = ask(judge_at(server, name, url=closed.url))
    assert (failure.action, failure.maybe_billed) == (Action.RETRY, False)


def test_a_huge_reply_is_not_read_to_its_end(server, monkeypatch):
    monkeypatch.setattr(transport, "MAX_REPLY_BYTES", 1000)
    server.script = [(200, {"answers": {"q0": "x" * 1_000_000}})]
    assert ask(judge_at(server, JEV)).action is Action.REJECT


@pytest.mark.parametrize("name", [JEV, OPENAI])
def test_a_hung_call_can_be_cancelled_and_the_next_one_works(server, name):
    judge = judge_at(server, name)
    server.script = ["hang"]

    async def work():
        hung = asyncio.create_task(judge.send([call(judge, pair())]))
        while not server.log:
            await asyncio.sleep(0.01)
        hung.cancel()
        with pytest.raises(asyncio.CancelledError):
            await hung
        return await judge.send([call(judge, pair())])

    assert isinstance(run(judge, work())[0], Reply)


@pytest.mark.parametrize("name", [JEV, COMPATIBLE, OPENAI, ANTHROPIC])
def test_a_failure_quotes_nothing_from_the_provider(server, name):
    echo = {"error": {"message": f"bad key {KEY} for a private question", "type": KEY}}
    server.script = [(status, echo) for status in (200, 400, 401, 500)]
    for failure in ask_each(judge_at(server, name), [pair()] * 4):
        assert isinstance(failure, Failure)
        assert KEY not in repr(failure)
        assert "private" not in repr(failure)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
@pytest.mark.parametrize("name", [JEV, OPENAI])
def test_an_untrusted_certificate_stops_the_run(server, tmp_path, name):
    pem = tmp_path / "self-signed.pem"
    key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    command = f"openssl req -x509 {key} -subj /CN=127.0.0.1 -keyout key.pem -out {pem.name}"
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem, tmp_path / "key.pem")

    async def work():
        async with await asyncio.start_server(lambda *_: None, "127.0.0.1", 0, ssl=context) as listener:
            judge = judge_at(server, name, url=f"https://127.0.0.1:{listener.sockets[0].getsockname()[1]}")
            return await asyncio.to_thread(ask, judge)

    failure = asyncio.run(work())
    assert (failure.action, failure.cause) == (Action.STOP, "certificate not trusted")
