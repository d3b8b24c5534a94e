"""One loopback server that stands in for every hosted provider.

    with Providers(faults={"429": 0.1}) as server:      # in a thread
        os.environ.update(server.env)
    with ProvidersProcess(latency=0.01) as server:      # its CPU time is not yours
        server.stats()["bill"]
    python -m tests.support.providers '{"port": 8787}'  # prints its URL

Answers follow `quality=0.7` markers in the responses: see `providers_answers.by_quality`.
"""

import asyncio
import json
import random
import subprocess
import sys
import threading
import time
import urllib.request
from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import orjson
from aiohttp import web

from tests.support import providers_wire as wire
from tests.support.providers_answers import Asked, by_quality
from tests.support.providers_batches import Batches

KEY = "loopback-key-0123456789"
FAULTS = (*wire.ERROR_FAULTS, "reset", "hang", "lost", "not-json", "invalid", "refusal", "truncated")
"""`lost` is billed and then reset. `invalid`, `refusal` and `truncated` are billed. No other is."""

PRICES = {
    # dollars for a million tokens: in, out, cached
    "gpt-6-astra": (10, 50, 1),
    "gpt-6-luna": (0.1, 0.5, 0.01),
    "claude-opus-5-6": (4, 20, 0.2),
    "gemini-3.5-flash": (1.5, 9, 0.15),
    "gemini-decision-1": (0.1, 0, 0.1),
}
_OTHER_DECIDING, _OTHER_GENERATIVE = (0.042, 0, 0.042), (10, 50, 10)
_PROTOCOLS = {
    "/v1/systemone": wire.system_one,
    "/v1/decisions": wire.openai_decisions,
    "/v1beta/decisions": wire.google_decisions,
    "/v1/chat/completions": wire.chat_completions,
    "/openai/v1/chat/completions": wire.chat_completions,
    "/api/v1/chat/completions": wire.chat_completions,
    "/openai/deployments/{model}/chat/completions": wire.chat_completions,
    "/model/{model}/converse": wire.bedrock_converse,
    "/v1beta1/publishers/google/models/{model}:generateContent": wire.gemini,
    "/v1/responses": wire.responses,
    "/v1/messages": wire.anthropic_messages,
    "/v1beta/models/{model}:generateContent": wire.gemini,
}


@dataclass
class Seen:
    """A request as it arrived. Header names are in lower case."""

    path: str
    model: str
    body: bytes
    headers: dict
    fault: str | None

    @property
    def json(self):
        return orjson.loads(self.body)


class _Addressed:
    url: str

    @property
    def v1(self):
        """The URL for an `openai-compatible` judge."""
        return self.url + "/v1"

    @property
    def env(self):
        """Variables that point every provider here."""
        bare = ("TYPESAFE", "ANTHROPIC", "GOOGLE_GEMINI", "GROQ")
        return (
            {f"{name}_BASE_URL": self.url for name in bare}
            | {f"{name}_BASE_URL": self.v1 for name in ("OPENAI", "VLLM", "OLLAMA")}
            | {f"{name}_API_KEY": KEY for name in ("TYPESAFE", "OPENAI", "ANTHROPIC", "GOOGLE", "GROQ")}
        )


@dataclass
class Providers(_Addressed):
    """The server, in a thread. Every setting may be changed while it runs."""

    answer: object = by_quality
    """Takes an `Asked`, and gives each label's probability, or one label."""
    version: str | dict | None = None
    """The model named in replies: for all, or by requested model. By default the one requested."""
    latency: float = 0.0
    latency_spread: float = 0.0
    """With this, `latency` is the median of a log-normal wait."""
    rate: float | None = None
    """Requests a second for each model, with a burst of one second's worth; the rest get a 429."""
    faults: dict = field(default_factory=dict)
    """The share of requests that meet each of `FAULTS`, drawn from `seed`."""
    script: list = field(default_factory=list)
    """What the next requests meet: a fault, None, or (status, body[, headers]) to send as it is."""
    faulty_model: str | None = None
    """If set, `faults` and `script` touch only this model."""
    seed: int = 0
    retry_after: float = 0.02
    headers: dict = field(default_factory=dict)
    """Sent with every answer."""
    key: str | None = None
    """If set, any other key gets a 401."""
    max_bytes: int | None = None
    """A longer request is too long."""
    prices: dict = field(default_factory=dict)
    bytes_per_token: float = 4
    output_tokens: int = 60
    """What a generative model writes, up to the request's limit. Half is reasoning."""
    cached_tokens: int = 0
    cache: object = None
    """A `PromptCache`, whose writes cost 1.25 times the input price."""
    unsupported: tuple = ()
    """Parameters that get a 400."""
    most_prompt_tokens: int | None = None
    """A longer prompt is cut to this without a word, as Ollama does."""
    grants_flex: bool = True
    batch_polls: int = 1
    """How many polls find a batch still running."""
    batch_error: str | None = None
    """If set, OpenAI's batches fail as a whole with this code."""
    keep_log: bool = True
    port: int = 0

    def __post_init__(self):
        self.log = []
        self.bill = Counter()
        """Dollars by model."""
        self.answered = Counter()
        """Billed requests by model."""
        self.received = Counter()
        self.in_flight = self.most_in_flight = 0
        self.batches = Batches(self)
        self._random = random.Random(self.seed)
        self._waits = random.Random(self.seed)
        self._buckets = {}

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self.start(), self._loop).result()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def stats(self):
        return {
            "bill": dict(self.bill),
            "total": sum(self.bill.values()),
            "answered": dict(self.answered),
            "received": dict(self.received),
            "most_in_flight": self.most_in_flight,
        }

    async def start(self):
        async def stats(_):
            return web.json_response(self.stats())

        app = web.Application(client_max_size=2**28)
        app.add_routes(
            web.post(path, partial(self._handle, protocol)) for path, protocol in _PROTOCOLS.items()
        )
        app.add_routes([*self.batches.routes(), web.get("/stats", stats)])
        self._stopping = asyncio.Event()
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port, backlog=2048).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    def admits(self, headers):
        given = (
            headers.get(name, "") for name in ("authorization", "x-api-key", "x-goog-api-key", "api-key")
        )
        return self.key is None or self.key in (value.removeprefix("Bearer ") for value in given)

    def run_in_batch(self, protocol, body):
        fault = self._draw(body["model"])
        if fault in wire.ERROR_FAULTS and fault != "error-200":
            return wire.error(protocol, fault)
        return 200, protocol(body, _Turn(self, protocol, body["model"], body, fault, "batch"))

    async def _stop(self):
        self._stopping.set()
        await self._runner.cleanup()

    async def _handle(self, protocol, request):
        try:
            raw = await request.read()
        except ConnectionError:
            return web.Response(status=400)
        body = orjson.loads(raw)
        model = body.get("model") or request.match_info["model"]
        self.received[model] += 1
        wait = self._wait(model)
        if not self.admits(request.headers):
            fault = "401"
        elif wait:
            fault = "429"
        elif refused := [name for name in self.unsupported if name in body]:
            fault = wire.unsupported_parameter(refused[0])
        else:
            fault = "too-long" if self.max_bytes and len(raw) > self.max_bytes else self._draw(model)
        if self.keep_log:
            headers = {name.lower(): value for name, value in request.headers.items()}
            self.log.append(Seen(request.path_qs, model, raw, headers, fault))
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            if fault in wire.ERROR_FAULTS:
                asked = (
                    {"retry-after-ms": f"{(wait or self.retry_after) * 1000:.0f}"} if fault == "429" else {}
                )
                return _response(*wire.error(protocol, fault), asked)
            if isinstance(fault, tuple):
                return _response(*fault)
            if fault == "not-json":
                return web.Response(text="<html>Sign in to this network</html>", content_type="text/html")
            if fault == "hang":
                await self._stopping.wait()
            elif fault != "reset":
                tier = "flex" if body.get("service_tier") == "flex" and self.grants_flex else "default"
                reply = protocol(body, _Turn(self, protocol, model, body, fault, tier))
                if self.latency:
                    await asyncio.sleep(self.latency * self._waits.lognormvariate(0, self.latency_spread))
                if fault != "lost":
                    return _response(200, reply, self.headers)
            if request.transport:
                request.transport.abort()
            return web.Response()
        finally:
            self.in_flight -= 1

    def _draw(self, model):
        if self.faulty_model not in (None, model):
            return None
        if self.script:
            return self.script.pop(0)
        point = self._random.random()
        for fault, share in self.faults.items():
            if fault not in FAULTS:
                raise ValueError(f"no such fault: {fault!r}")
            point -= share
            if point < 0:
                return fault
        return None

    def _wait(self, model):
        """Seconds until this model's bucket holds a token; 0 if it did, and then one is taken."""
        if not self.rate:
            return 0
        now, burst = time.monotonic(), max(self.rate, 1)
        tokens, then = self._buckets.get(model, (burst, now))
        tokens = min(burst, tokens + (now - then) * self.rate)
        self._buckets[model] = (tokens - (tokens >= 1), now)
        return 0 if tokens >= 1 else (1 - tokens) / self.rate


@dataclass
class _Turn:
    """One request's access to the server's mind and bill."""

    server: Providers
    protocol: object
    model: str
    body: dict
    fault: str | None
    tier: str
    written: int = 0
    """The tokens that `charge` wrote to the cache."""

    @property
    def version(self):
        version = self.server.version
        return (version.get(self.model) if isinstance(version, dict) else version) or self.model

    def ask(self, state, labels, kind, instructions):
        if self.fault == "invalid":
            return dict.fromkeys(labels, 1.5)
        generative = self.protocol not in wire.DECIDING
        answer = self.server.answer(Asked(self.model, state, labels, kind, instructions, generative))
        return {label: float(label == answer) for label in labels} if isinstance(answer, str) else answer

    def charge(self, overhead, most_output):
        """Bill the request, and give its tokens: in, out, cached and reasoning."""
        server, deciding = self.server, self.protocol in wire.DECIDING
        given = int(len(orjson.dumps(self.body)) / server.bytes_per_token) + overhead
        given = min(given, server.most_prompt_tokens or given)
        made = most_output if self.fault == "truncated" else min(server.output_tokens, most_output)
        cached = 0 if deciding else min(server.cached_tokens, given)
        if server.cache:
            cached, self.written = server.cache.use(self.body, given)
        other = _OTHER_DECIDING if deciding else _OTHER_GENERATIVE
        price = server.prices.get(self.model) or PRICES.get(self.model, other)
        dollars = (given - cached) * price[0] + made * price[1] + cached * (*price, price[0])[2]
        dollars += self.written * price[0] * 0.25
        server.bill[self.model] += dollars / 1e6 * (1 if self.tier == "default" else 0.5)
        server.answered[self.model] += 1
        return given, made, cached, made // 2


def _response(status, body, headers=None):
    body = body if isinstance(body, bytes) else orjson.dumps(body)
    return web.Response(status=status, body=body, headers=headers, content_type="application/json")


class ProvidersProcess(_Addressed):
    """The same server in a process of its own, with any settings that JSON can hold, and no log."""

    def __init__(self, **settings):
        self._settings = {"keep_log": False} | settings

    def __enter__(self):
        command = [sys.executable, "-m", "tests.support.providers", json.dumps(self._settings)]
        root = Path(__file__).resolve().parents[2]
        self._process = subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True)
        self.url = self._process.stdout.readline().strip()
        return self

    def __exit__(self, *_):
        self._process.kill()
        self._process.communicate()

    def stats(self):
        with urllib.request.urlopen(self.url + "/stats") as response:
            return json.load(response)


async def _serve(settings):
    server = Providers(**settings)
    await server.start()
    print(server.url, flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    import uvloop

    uvloop.run(_serve(json.loads(sys.argv[1]) if sys.argv[1:] else {}))
