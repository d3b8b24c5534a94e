"""OpenAI's Decisions API."""

from functools import partial
from typing import Any

from jevjudge.core.item import Json
from jevjudge.core.request import Question
from jevjudge.core.spec import JudgeSpec
from jevjudge.judges.base import Call, Failure, Reply
from jevjudge.judges.decisions import DecisionJudge, question_id
from jevjudge.judges.dialect import Dialect
from jevjudge.judges.endpoint import OPENAI
from jevjudge.judges.prices import Usage, count
from jevjudge.judges.state_text import NO_INSTRUCTIONS, plain, state_text


class OpenAIDecisionsJudge(DecisionJudge):
    service = OPENAI
    sold_by = "openai"
    path = "/decisions"
    most_questions = 200

    def __init__(self, spec: JudgeSpec) -> None:
        super().__init__(spec)
        self._dialect = Dialect(spec.model)

    async def attempt(self, call: Call) -> Reply | Failure:
        return await self._dialect.send(self._post, call)

    def wire_state(self, state: Json) -> Json:
        return state_text(state)

    def wire_questions(self, questions: tuple[Question, ...]) -> Json:
        return [{"name": question_id(n)} | _question(question) for n, question in enumerate(questions)]

    def answers(self, reply: dict[str, Any], names: list[str]) -> Any:
        given = reply.get("answers")
        if not isinstance(given, list):
            return None
        by_position = names if len(given) == len(names) else [""] * len(given)
        return {
            str(answer.get("name") or name): _as_system_one(answer)
            for name, answer in zip(by_position, given, strict=True)
            if isinstance(answer, dict)
        }

    def usage(self, reported: Any) -> Usage:
        """This API bills input alone, though the model has an output price elsewhere."""
        cached = count(reported, "input_tokens_details", "cached_tokens")
        written = count(reported, "input_tokens_details", "cache_write_tokens")
        return Usage(count(reported, "input_tokens"), 0, cached, written)

    def most_tokens(self, call: Call) -> tuple[int, int]:
        """OpenAI does not promise to bill the input only once for several questions."""
        return super().most_tokens(call)[0] * len(call.request.questions), 0

    async def _post(self, call: Call) -> Reply | Failure:
        return await self._transport.post(self._dialect.rewrite(call.body), partial(self._read, call))


def _question(question: Question) -> dict[str, Json]:
    instructions = plain(question.instructions or NO_INSTRUCTIONS)
    if question.kind == "noul":
        sides = zip(("True", "False"), question.labels.values(), strict=True)
        criteria = [f"{side}: {plain(meaning)}" for side, meaning in sides if meaning is not None]
        return {"type": "predicate", "instructions": "\n".join([instructions, *criteria])}
    field, key = ("choices", "value") if question.kind == "choice" else ("levels", "label")
    options: list[Json] = [
        {key: label} if meaning is None else {key: label, "description": plain(meaning)}
        for label, meaning in question.labels.items()
    ]
    return {"type": question.kind, "instructions": instructions, field: options}


def _as_system_one(answer: dict[str, Any]) -> dict[str, Any]:
    if answer.get("type") == "predicate":
        return {"type": "noul", "noul": answer.get("probability")}
    listed = answer.get("probabilities")
    if not isinstance(listed, list) or not all(isinstance(entry, dict) for entry in listed):
        return answer | {"probabilities": None}
    chances = {str(entry.get("value")): entry.get("probability") for entry in listed}
    return answer | {"probabilities": chances if len(chances) == len(listed) else {}}
