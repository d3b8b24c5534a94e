"""The `local:` judge."""

import asyncio
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from importlib.util import find_spec
from threading import Event

import orjson

from jevjudge.core.contract import validate
from jevjudge.core.errors import UsageError, import_extra
from jevjudge.core.judgment import Judgment
from jevjudge.core.request import TIE, Request
from jevjudge.core.spec import JudgeSpec
from jevjudge.judges.base import Action, Call, Failure, Judge, Reply
from jevjudge.judges.local.abilities import refusal
from jevjudge.judges.local.scorer import Scorer
from jevjudge.judges.local.source import Source, locate

PROMPTS_VERSION = 2
"""Part of the ledger's key. Raise it with any change to how a model is asked or its output is read."""


class LocalJudge(Judge):
    """A chat, sequence-to-sequence, NLI or reward model, run in one worker thread.

    A reply is a JSON list with, for each question, the probabilities of its labels in their order.
    """

    batch_size = 32
    concurrency = 1
    timeout = None

    def __init__(self, spec: JudgeSpec) -> None:
        super().__init__(spec)
        self._scorer: Scorer | None = None
        self._worker = ThreadPoolExecutor(1, "jevjudge-local")

    @cached_property
    def _source(self) -> Source:
        return locate(self.spec.model)

    @property
    def identity(self) -> str:
        return f"local {self._source.version} prompts {PROMPTS_VERSION}"

    def check(self, requests: Sequence[Request] = ()) -> None:
        for module in ("torch", "transformers"):
            if find_spec(module) is None:
                import_extra(module, "local", f"The judge {self.spec.name}")
        _ = self._source.kind
        for request in requests:
            if reason := self._refusal(request):
                raise UsageError(reason)

    def encode(self, request: Request) -> bytes:
        questions = [[q.kind, q.task, q.instructions, q.labels] for q in request.questions]
        return orjson.dumps([questions, request.state])

    async def send(self, calls: Sequence[Call]) -> Sequence[Reply | Failure]:
        abandoned = Event()
        requests = [call.request for call in calls]
        try:
            return await asyncio.wrap_future(self._worker.submit(self._answer, requests, abandoned))
        finally:
            abandoned.set()

    def decode(self, request: Request, reply: bytes) -> list[Judgment]:
        try:
            answers = [
                dict(zip(question.labels, values, strict=True))
                for question, values in zip(request.questions, orjson.loads(reply), strict=True)
            ]
            return [validate(_likeliest(answer), answer, answer) for answer in answers]
        except ValueError, TypeError:
            return [Judgment.invalid("missing field") for _ in request.questions]

    async def close(self) -> None:
        self._scorer = None

    def _refusal(self, request: Request) -> str | None:
        reasons = (refusal(self._source, request.state, question) for question in request.questions)
        return next(filter(None, reasons), None)

    def _answer(self, requests: list[Request], abandoned: Event) -> list[Reply | Failure]:
        try:
            if self._scorer is None:
                from jevjudge.judges.local.loading import load_scorer

                self._scorer = load_scorer(self._source)
        except Exception as error:  # Anything can come out of a download or a checkpoint.
            return [self._stop("model did not load", error)] * len(requests)

        refusals = [self._refusal(request) for request in requests]
        cases = [
            (request.state, question)
            for request, reason in zip(requests, refusals, strict=True)
            if not reason
            for question in request.questions
        ]
        started = time.perf_counter()
        try:
            answers = iter(self._scorer.answer(cases, abandoned))
        except Exception as error:
            return [self._stop("model failed", error)] * len(requests)
        latency = (time.perf_counter() - started) / max(len(requests), 1)

        def result(request: Request) -> Reply | Failure:
            own = [next(answers) for _ in request.questions]
            if None in own:
                return Failure(Action.TOO_LONG, "too long for the model's window")
            return Reply(orjson.dumps(own), self._source.version, cost=0.0, latency=latency)

        return [
            Failure(Action.REJECT, "the model cannot answer this question", reason)
            if reason
            else result(request)
            for request, reason in zip(requests, refusals, strict=True)
        ]

    def _stop(self, cause: str, error: Exception) -> Failure:
        detail = str(error).strip().partition("\n")[0]
        advice = (
            f"{self.spec.name}: {type(error).__name__}: {detail} "
            "Check that its files are whole and that it fits in memory, or name another model."
        )
        return Failure(Action.STOP, cause, advice)


def _likeliest(probabilities: dict[str, float]) -> str:
    return max(probabilities, key=lambda label: (probabilities[label], label == TIE))
