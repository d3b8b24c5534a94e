"""Any server that speaks chat completions.

It is called directly: no SDK then adds OpenAI's key or headers from the environment, and a call takes a
small part of the CPU that it does through one.
"""

from typing import Any

from jevjudge.core.spec import JudgeSpec
from jevjudge.judges.base import Call, Failure, Reply
from jevjudge.judges.endpoint import Service
from jevjudge.judges.failures import Fault, failure
from jevjudge.judges.generative.judge import GenerativeJudge
from jevjudge.judges.generative.prompt import OFF_SCHEMA, REFUSED, TRUNCATED, is_bad_output, kept_answer
from jevjudge.judges.hosted import priced_reply
from jevjudge.judges.prices import Usage, count
from jevjudge.judges.transport import Transport


class CompatibleJudge(GenerativeJudge):
    def __init__(self, spec: JudgeSpec) -> None:
        super().__init__(spec, Service(), seller=None, effort=spec.effort)
        self._transport = Transport(self.endpoint, "/chat/completions")

    async def post(self, call: Call) -> Reply | Failure:
        return await self._transport.post(self.dialect.rewrite(call.body), self._read)

    def _read(self, reply: dict[str, Any]) -> Reply | Failure:
        fault: str | None
        match reply.get("choices"):
            case [{"finish_reason": "error", "native_finish_reason": reason}, *_] if is_bad_output(reason):
                text, fault = None, OFF_SCHEMA
            case [] | [{"finish_reason": "error"}, *_]:
                return failure(Fault.SERVER, self.endpoint, 200)
            case [{"finish_reason": "length"}, *_]:
                text, fault = None, TRUNCATED
            case [{"finish_reason": "content_filter"}, *_]:
                text, fault = None, REFUSED
            case [{"message": dict(message)}, *_]:
                text, fault = message.get("content"), REFUSED if message.get("refusal") else None
            case _:
                return failure(Fault.UNREADABLE, self.endpoint, 200)
        kept = kept_answer(text, fault, self.spec.explain)
        version, usage = reply.get("model"), _usage(reply.get("usage"))
        self.dialect.hear(version, usage)
        return priced_reply(kept, version, usage, self.price)

    async def close(self) -> None:
        await self._transport.close()


def _usage(reported: Any) -> Usage:
    given, made = count(reported, "prompt_tokens"), count(reported, "completion_tokens")
    if given is not None and made is not None:
        # Some servers count reasoning only in the total.
        made = max(made, (count(reported, "total_tokens") or 0) - given)
    return Usage(
        given,
        made,
        count(reported, "prompt_tokens_details", "cached_tokens"),
        count(reported, "prompt_tokens_details", "cache_write_tokens")
        or count(reported, "cache_creation_input_tokens"),  # LiteLLM's name
        count(reported, "completion_tokens_details", "reasoning_tokens"),
    )
