"""Judges that give probabilities and no text. Their answers are stored in System One's shape."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

import orjson

from jevjudge.core.contract import validate
from jevjudge.core.errors import UsageError
from jevjudge.core.item import Json
from jevjudge.core.judgment import Judgment
from jevjudge.core.request import Question, Request
from jevjudge.core.spec import JudgeSpec
from jevjudge.judges.base import Call, Failure, Reply
from jevjudge.judges.endpoint import Service
from jevjudge.judges.hosted import (
    BYTES_PER_TOKEN,
    CACHED_QUESTION_SETS,
    HostedJudge,
    json_object,
    most_tokens_in,
    priced_reply,
)
from jevjudge.judges.prices import Usage, count
from jevjudge.judges.transport import Transport

_ANSWER_FIELDS = ("type", "choice", "noul", "score", "probabilities", "confidence")
# Jev's measured overhead is 261 tokens a request, 8 a question and 8 to 21 an option.
_LIKELY_REQUEST_TOKENS, _LIKELY_LABEL_TOKENS = 261, 12
_MOST_REQUEST_TOKENS, _MOST_LABEL_TOKENS = 1024, 64


class DecisionJudge(HostedJudge):
    concurrency = 128
    timeout = 30
    takes_side_questions = True

    service: Service
    sold_by: str
    path: str
    key_header: str | None = None
    state_field = "input"
    most_questions: int | None = None
    most_levels = 10

    def __init__(self, spec: JudgeSpec) -> None:
        super().__init__(spec, self.service, self.sold_by)
        self._transport = Transport(self.endpoint, self.path, self.key_header)
        self._opening = orjson.dumps({"model": spec.model})[:-1] + f',"{self.state_field}":'.encode()
        self._closing = lru_cache(CACHED_QUESTION_SETS)(self._encode_questions)

    @abstractmethod
    def wire_state(self, state: Json) -> Json: ...

    def wire_questions(self, questions: tuple[Question, ...]) -> Json:
        return {question_id(n): _wire_question(question) for n, question in enumerate(questions)}

    def answers(self, reply: dict[str, Any], names: list[str]) -> Any:
        """The reply's answers by question id."""
        return reply.get("answers")

    def usage(self, reported: Any) -> Usage:
        return Usage(count(reported, "input_tokens"), count(reported, "output_tokens"))

    def check(self, requests: Sequence[Request] = ()) -> None:
        super().check(requests)
        for request in requests:
            if self.most_questions and len(request.questions) > self.most_questions:
                raise UsageError(f"{self.spec.name} takes at most {self.most_questions} questions a request")
            for question in request.questions:
                most = {"choice": 255, "noul": 2, "score": self.most_levels}[question.kind]
                if len(question.labels) > most:
                    raise UsageError(f"{self.spec.name} takes at most {most} labels in a {question.kind}")

    def encode(self, request: Request) -> bytes:
        state = orjson.dumps(self.wire_state(request.state))
        return b"".join((self._opening, state, self._closing(request.questions)))

    async def attempt(self, call: Call) -> Reply | Failure:
        return await self._transport.post(call.body, partial(self._read, call))

    def _read(self, call: Call, reply: dict[str, Any]) -> Reply:
        names = [question_id(number) for number in range(len(call.request.questions))]
        given = self.answers(reply, names)
        kept = {}
        for name in names:
            answer = given.get(name) if isinstance(given, dict) else None
            if isinstance(answer, dict):
                kept[name] = {field: answer[field] for field in _ANSWER_FIELDS if field in answer}
        return priced_reply({"answers": kept}, reply.get("model"), self.usage(reply.get("usage")), self.price)

    def decode(self, request: Request, reply: bytes) -> list[Judgment]:
        answers = (json_object(reply) or {}).get("answers")
        answers = answers if isinstance(answers, dict) else {}
        return [_judgment(q, answers.get(question_id(n))) for n, q in enumerate(request.questions)]

    def most_tokens(self, call: Call) -> tuple[int, int]:
        overhead = _MOST_LABEL_TOKENS * _label_count(call)
        return most_tokens_in(call.body) + _MOST_REQUEST_TOKENS + overhead, overhead

    def likely_tokens(self, call: Call) -> Usage:
        overhead = _LIKELY_REQUEST_TOKENS + _LIKELY_LABEL_TOKENS * _label_count(call)
        return Usage(len(call.body) // BYTES_PER_TOKEN + overhead, 0)

    async def close(self) -> None:
        await self._transport.close()

    def _encode_questions(self, questions: tuple[Question, ...]) -> bytes:
        return b',"questions":' + orjson.dumps(self.wire_questions(questions)) + b"}"


def question_id(number: int) -> str:
    return f"q{number}"


def _wire_question(question: Question) -> dict[str, Json]:
    meanings = question.labels
    criteria: Json
    if question.kind == "choice":
        criteria = meanings
    elif question.kind == "score":
        criteria = [label if meaning is None else meaning for label, meaning in meanings.items()]
    else:
        sides = zip(("true", "false"), meanings.values(), strict=True)
        criteria = {side: meaning for side, meaning in sides if meaning is not None} or None
    fields = {"type": question.kind, "instructions": question.instructions, "criteria": criteria}
    return {name: value for name, value in fields.items() if value is not None}


def _label_count(call: Call) -> int:
    return sum([len(question.labels) for question in call.request.questions])


def _is_number(value: Any) -> bool:
    return type(value) is float or type(value) is int


def _judgment(question: Question, answer: Any) -> Judgment:
    if not isinstance(answer, dict):
        return Judgment.invalid("missing answer")
    kind = answer.get("type", question.kind)
    if kind == "refusal":
        return Judgment.invalid("refused", "provider")
    if kind != question.kind:
        return Judgment.invalid("wrong answer type")
    if kind == "choice":
        judgment = validate(answer.get("choice"), answer.get("probabilities"), question.labels)
    elif kind == "noul":
        judgment = _noul(answer.get("noul"), *question.labels)
    else:
        judgment = _score(answer.get("probabilities"), list(question.labels))
    confidence = answer.get("confidence")
    if judgment.verdict is not None and _is_number(confidence):
        judgment.native_confidence = confidence
    return judgment


def _noul(chance: Any, yes: str, no: str) -> Judgment:
    if not _is_number(chance):
        return Judgment.invalid("missing field" if chance is None else "probability out of range")
    # Rounded, so that 0.07 for yes meets a bar of 0.93 as 0.93 for yes does.
    return validate(yes if chance >= 0.5 else no, {yes: chance, no: round(1 - chance, 15)}, (yes, no))


def _score(by_level: Any, labels: list[str]) -> Judgment:
    if not isinstance(by_level, dict):
        return Judgment.invalid("missing field")
    if by_level.keys() != set(map(str, range(len(labels)))):
        return Judgment.invalid("wrong labels")
    chances = {label: by_level[str(level)] for level, label in enumerate(labels)}
    likeliest = max(labels, key=lambda label: chances[label] if _is_number(chances[label]) else 0)
    return validate(likeliest, chances, labels)
