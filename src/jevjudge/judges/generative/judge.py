"""What generative judges share, whatever carries their calls."""

from abc import abstractmethod
from functools import lru_cache

import orjson

from jevjudge.core.judgment import Judgment
from jevjudge.core.request import Question, Request
from jevjudge.core.spec import JudgeSpec
from jevjudge.judges.base import Call, Failure, Reply
from jevjudge.judges.dialect import Dialect
from jevjudge.judges.endpoint import Service
from jevjudge.judges.failures import Fault, failure
from jevjudge.judges.generative import prompt
from jevjudge.judges.generative.cut_prompts import was_cut
from jevjudge.judges.hosted import BYTES_PER_TOKEN, CACHED_QUESTION_SETS, HostedJudge, most_tokens_in
from jevjudge.judges.prices import Usage
from jevjudge.judges.state_text import state_text

_MOST_TEMPLATE_TOKENS = 1024
"""What a chat template and a provider's own words about the schema can add."""
_LIKELY_ANSWER_TOKENS, _LIKELY_REASON_TOKENS = 40, 30
_LIKELY_THINKING_TOKENS = {None: 0, "minimal": 30, "low": 150, "medium": 600}
_LIKELY_LONG_THINKING_TOKENS = 2000
_MAY_BE_OLLAMA = ("ollama", "openai-compatible", "litellm", "vllm")


class GenerativeJudge(HostedJudge):
    """Encodes a request as a chat completion, with the rubric first so that providers can cache it."""

    def __init__(self, spec: JudgeSpec, service: Service, seller: str | None, effort: str | None) -> None:
        super().__init__(spec, service, seller)
        self.effort = None if effort == "none" else effort
        self._opening = lru_cache(CACHED_QUESTION_SETS)(self._encode_questions)
        self.dialect = Dialect(spec.model)

    @abstractmethod
    async def post(self, call: Call) -> Reply | Failure:
        """Make one request, in the server's dialect."""

    async def attempt(self, call: Call) -> Reply | Failure:
        result = await self.dialect.send(self.post, call)
        may_be_cut = self.spec.provider in _MAY_BE_OLLAMA
        if may_be_cut and isinstance(result, Reply) and was_cut(call.body, result.input_tokens or 0):
            result = failure(Fault.TOO_LONG, self.endpoint)
            result.maybe_billed = True
        return result

    def encode(self, request: Request) -> bytes:
        state = orjson.dumps({"role": "user", "content": state_text(request.state)})
        return b"".join((self._opening(request.questions), b",", state, b"]}"))

    def decode(self, request: Request, reply: bytes) -> list[Judgment]:
        return prompt.judgments(request.questions, reply)

    def most_tokens(self, call: Call) -> tuple[int, int]:
        # The opening counts twice, since providers restate the schema at greater length.
        restated = len(self._opening(call.request.questions))
        return most_tokens_in(call.body) + restated + _MOST_TEMPLATE_TOKENS, self.spec.max_tokens

    def likely_tokens(self, call: Call) -> Usage:
        answer = _LIKELY_ANSWER_TOKENS + (_LIKELY_REASON_TOKENS if self.spec.explain else 0)
        thinking = _LIKELY_THINKING_TOKENS.get(self.effort, _LIKELY_LONG_THINKING_TOKENS)
        made = min(thinking + answer * len(call.request.questions), self.spec.max_tokens)
        return Usage(len(call.body) // BYTES_PER_TOKEN, made)

    def _encode_questions(self, questions: tuple[Question, ...]) -> bytes:
        """The body up to the end of its first message."""
        spec = self.spec
        schema = {"name": "verdict", "strict": True, "schema": prompt.schema(questions, spec.explain)}
        body = {
            "model": spec.model,
            "max_tokens": spec.max_tokens,
            **({"reasoning_effort": self.effort} if self.effort else {}),
            "response_format": {"type": "json_schema", "json_schema": schema},
            "messages": [{"role": "system", "content": prompt.instructions(questions, spec.explain)}],
        }
        return orjson.dumps(body).removesuffix(b"]}")
