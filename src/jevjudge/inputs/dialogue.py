"""A row's prompts and answers, where they are more than plain text, as fields of its state."""

from dataclasses import replace

from jevjudge.core.item import CONVERSATION, FAILED_CALLS, REPORTED_ERROR, SIDES, Item, Json, State
from jevjudge.core.rubric import CANDIDATE_LABELS
from jevjudge.core.text import as_text
from jevjudge.inputs.chat import Chats, question_of, shared_prompt
from jevjudge.inputs.messages.changes import Change
from jevjudge.inputs.messages.exchange import Exchange, Messages, continued, last_exchange, repeats_question
from jevjudge.inputs.messages.model import ASSISTANT, USER, Transcript
from jevjudge.inputs.messages.tools import read_tools
from jevjudge.inputs.values import Row, RowError


def has_answer(fields: Row) -> bool:
    """Whether an answer has a field of its own, even a null one: then it is not the end of the chat."""
    return "response" in fields or "response_a" in fields or "responses" in fields


class Dialogue:
    """Reads one row. A side is `_a`, `_b`, or the empty string for what is not one side's.

    Attributes:
        answered: For each chat that was to hold its own answer, whether it does.
    """

    def __init__(self, item: Item, fields: Row, chats: Chats, *, shows_conversation: bool) -> None:
        self.answered: set[bool] = set()
        self._item, self._state, self._fields = item, item.state, dict(fields)
        self._chats, self._shows_conversation = chats, shows_conversation
        self._asked: dict[str, Messages] = {}
        self._goodbyes: dict[str, Messages] = {}
        """For each side whose answer came from a whole conversation."""
        self._tools: dict[str, Json] = {}

    def read(self, *, needs_text: bool) -> None:
        for side in (*SIDES, ""):
            if "prompt" + side in self._fields:
                self._read_prompt(side)
        for side in ("", *SIDES):
            name = "response" + side
            if name in self._fields and (needs_text or self._fields[name] is not None):
                self._read_answer(side)
        if isinstance(candidates := self._fields.get("responses"), list):
            answers = map(self._candidate, candidates)
            self._state["responses"] = dict(zip(CANDIDATE_LABELS, answers, strict=False))
        if "prompt_a" in self._state and "prompt" not in self._state:
            self._share_prompt()
        for side in ("", *SIDES):
            if "response" + side in self._state:
                self._show_or_count_history(side)

    def add_tools(self, given: Json) -> None:
        """The row's own definitions, or else those of its request."""
        for side, tools in (self._tools if given in (None, "") else {"": given}).items():
            self._state["tools" + side] = read_tools(tools)

    def _read_prompt(self, side: str) -> None:
        value = self._fields["prompt" + side]
        if value in (None, [], {}) or (isinstance(value, str) and not value.strip()):
            return
        if (found := self._chats.read_prompt(value)) is None:
            self._set_prompt(side, self._chats.as_written(value, USER).messages)
            return
        if found.tools:
            self._tools[side] = found.tools
        if "response" + side in self._fields or (not side and has_answer(self._fields)):
            self._set_prompt(side, found.messages)
            return
        exchange = last_exchange(found.messages)
        self._set_prompt(side, exchange.asked)
        self._fields["response" + side] = Transcript(self._take_answer(side, exchange))
        self.answered.add(bool(exchange.answer) or (self._shows_conversation and found.has(ASSISTANT)))

    def _set_prompt(self, side: str, messages: Messages) -> None:
        self._asked[side] = messages
        system, prompt = self._chats.renderer.prompt(messages)
        if system.strip():
            self._state["system" + side] = system
        if prompt:
            self._state["prompt" + side] = prompt

    def _take_answer(self, side: str, exchange: Exchange) -> Messages:
        self._goodbyes[side] = exchange.goodbye
        if not self._shows_conversation:
            if exchange.goodbye:
                self._chats.changes.add(Change.GOODBYE)
            elif not exchange.answer and any(message.role == ASSISTANT for message in exchange.asked):
                self._chats.changes.add(Change.UNANSWERED)
        return exchange.answer

    def _read_answer(self, side: str) -> None:
        name, asked = "response" + side, self._asked.get(side) or self._asked.get("", ())
        reply = self._chats.read_answer(self._fields[name], asked)
        if reply.tools:
            self._tools.setdefault("" if "" in self._tools else side, reply.tools)
        if repeats_question(reply.messages, asked):
            exchange = continued(asked, reply.messages)
            if exchange.asked != asked:
                self._set_prompt(side, exchange.asked)
            reply = replace(reply, messages=self._take_answer(side, exchange))
        self._state[name] = self._chats.renderer.answer(reply.messages)
        error = self._fields.get("error" + side) or self._fields.get("error")
        if not self._state[name] and (reply.failed or error):
            self._item.meta.setdefault(FAILED_CALLS, []).append(name)
        elif error:
            self._item.meta[REPORTED_ERROR + side] = as_text(error)

    def _candidate(self, value: Json) -> Json:
        asked = self._asked.get("", ())
        messages = self._chats.read_answer(value, asked).messages
        is_whole = asked and repeats_question(messages, asked)
        return self._chats.renderer.answer(continued(asked, messages).answer if is_whole else messages)

    def _share_prompt(self) -> None:
        state = self._state
        old = state["prompt_a"]
        new = state.setdefault("prompt_b", old if state.get("response_b") == "" else "")
        if question_of(old) != question_of(new) and not self._shows_conversation:
            raise RowError("the two sides answer different questions; give the shared one as prompt")
        state["prompt"] = old if old == new else shared_prompt(old)
        if old == new:
            del state["prompt_a"], state["prompt_b"]

    def _show_or_count_history(self, side: str) -> None:
        state = self._state
        prompt = state.get("prompt" + side, state.get("prompt"))
        has_history = isinstance(prompt, list) and any(
            t["role"] == ASSISTANT and t["content"] for t in prompt
        )
        if not self._shows_conversation:
            # A benchmark of several turns has an item for each, and a preference pair shares its history.
            if (
                has_history
                and state["response" + side]
                and self._fields.keys().isdisjoint(("replies", "chosen"))
            ):
                self._chats.changes.add(Change.LAST_TURN)
        elif CONVERSATION not in state and CONVERSATION + side not in state:
            state[CONVERSATION + side] = self._conversation(side, prompt, has_history)

    def _conversation(self, side: str, prompt: Json, has_history: bool) -> Json:
        """Every turn, or the empty string if this version said nothing or its call failed."""
        answer = self._state["response" + side]
        has_failed = "response" + side in self._item.meta.get(FAILED_CALLS, ())
        if not answer and (has_failed or not has_history or side not in self._goodbyes):
            return ""
        goodbye = self._chats.renderer.turns(self._goodbyes.get(side, ()))
        return [*_turns(prompt, USER), *_turns(answer, ASSISTANT), *goodbye]


def _turns(value: Json, role: str) -> list[State]:
    if not value:
        return []
    return [{"role": role, "content": value}] if isinstance(value, str) else value
