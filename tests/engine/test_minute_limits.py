"""A lane against limits for each minute, on a clock that jumps to the next event."""

import asyncio
import random
import selectors
import time
from collections import deque

import pytest

from jevjudge.core.judgment import Judgment
from jevjudge.core.request import Question, Request
from jevjudge.core.settings import Settings
from jevjudge.engine.books import Books
from jevjudge.engine.lane import Lane
from jevjudge.engine.wallet import Wallet
from jevjudge.judges.base import Action, Failure, Judge, Reply
from jevjudge.judges.registry import parse_spec

MINUTE = 60
REQUEST = Request({}, (Question("noul", "?", {"yes": None, "no": None}),))


class Clock(selectors.SelectSelector):
    now = 0.0

    def select(self, timeout=None):
        self.now += timeout + 1e-6
        return []


class Fixed:
    """So many requests in each minute."""

    def __init__(self, size):
        self.size, self.minute, self.left = size, 0, size

    def take(self, now):
        """Whether the request is admitted, and the seconds until the limit is reset."""
        if now // MINUTE > self.minute:
            self.minute, self.left = now // MINUTE, self.size
        admitted = self.left >= 1
        self.left -= admitted
        return admitted, MINUTE - now % MINUTE

    def least(self, requests):
        return (requests - 1) // self.size * MINUTE


class Sliding(Fixed):
    """So many in any sixty seconds."""

    def __init__(self, size):
        self.size, self.times = size, deque()

    def take(self, now):
        while self.times and self.times[0] <= now - MINUTE:
            self.times.popleft()
        if admitted := len(self.times) < self.size:
            self.times.append(now)
        self.left = self.size - len(self.times)
        return admitted, self.times[0] + MINUTE - now


class Bucket:
    """Refills steadily, and states when it will be full."""

    def __init__(self, size):
        self.size, self.left, self.at = size, size, 0.0

    def take(self, now):
        self.left, self.at = min(self.size, self.left + (now - self.at) * self.size / MINUTE), now
        admitted = self.left >= 1
        self.left -= admitted
        return admitted, (self.size - self.left) * MINUTE / self.size

    def least(self, requests):
        return (requests - self.size) * MINUTE / self.size


class Limited(Judge):
    identity = "limited"

    def __init__(self, limit, says, latency):
        super().__init__(parse_spec("typesafe:jev-latest"))
        self.limit, self.says, self.latency = limit, says, latency
        self.refused_at = []
        self.random = random.Random(0)

    def encode(self, request):
        return b""

    def decode(self, request, reply):
        return [Judgment("yes")]

    async def send(self, calls):
        admitted, reset = self.limit.take(time.monotonic())
        if admitted:
            reply = Reply(b"{}", cost=0.0)
            if self.says == "reset" and self.limit.left < 1:
                reply.reopens_in = reset
            await asyncio.sleep(self.latency * self.random.lognormvariate(0, 0.3))
            return [reply]
        self.refused_at.append(time.monotonic())
        await asyncio.sleep(0.08)
        refusal = Failure(Action.THROTTLE, "rate limit", retry_after=reset if self.says else None)
        if self.says == "reset":
            refusal.wait_is_reset = True
        return [refusal]


@pytest.fixture
def run(monkeypatch):
    """Gives how many requests were answered, and the simulated seconds."""

    def simulate(judge, requests, **settings):
        clock, answers = Clock(), []

        async def ask():
            lane = Lane(judge, Books(judge, Wallet(None), None, 0), Settings(**settings))
            await lane.ask([(None, REQUEST)] * requests, lambda _, answer: answers.append(answer.judgments))

        with monkeypatch.context() as patch:
            patch.setattr(time, "monotonic", lambda: clock.now)
            asyncio.run(ask(), loop_factory=lambda: asyncio.SelectorEventLoop(clock))
        return sum(map(bool, answers)), clock.now

    return simulate


@pytest.mark.parametrize("says", [None, "reset"])
@pytest.mark.parametrize("kind", [Fixed, Sliding, Bucket])
@pytest.mark.parametrize(
    ("size", "requests", "latency"),
    [(20, 70, 1), (100, 200, 0.15), (100, 450, 2), (500, 900, 0.15), (500, 2100, 2), (3000, 6500, 0.15)],
)
def test_a_run_takes_within_a_fifth_of_the_least_time(run, kind, says, size, requests, latency):
    judge = Limited(kind(size), says, latency)
    answered, seconds = run(judge, requests)
    assert answered == requests
    assert seconds <= 1.2 * (judge.limit.least(requests) + latency)
    assert len(judge.refused_at) <= 600 * seconds / MINUTE + requests / 5


@pytest.mark.parametrize("says", [None, "reset", "retry after"])
def test_slow_replies_under_a_sliding_limit_do_not_drag_the_pace_down(run, says):
    last_minute = 200 / Limited.concurrency * 10
    answered, seconds = run(Limited(Sliding(200), says, latency=10), 800)
    assert answered == 800 and seconds <= 1.2 * (3 * MINUTE + last_minute)


@pytest.mark.parametrize("concurrency", [4, 64])
def test_a_retry_after_is_obeyed_and_full_speed_follows(run, concurrency):
    judge = Limited(Fixed(100), "retry after", 0.15)
    answered, seconds = run(judge, 300, concurrency=concurrency)
    assert answered == 300 and seconds <= 1.2 * 120
    assert all(moment % MINUTE < 10 for moment in judge.refused_at)


def test_a_limit_that_never_reopens_stops_the_run(run):
    answered, seconds = run(Limited(Fixed(0), None, 0.15), 100)
    assert answered == 0 and MINUTE < seconds < 2 * MINUTE
