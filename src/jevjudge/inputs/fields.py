"""A row's fields as an item's state and names."""

from dataclasses import replace

from jevjudge.core.item import ANSWERS, CONVERSATION, FAILED_CALLS, SIDES, Item, Json, State
from jevjudge.core.rubric import CANDIDATE_LABELS
from jevjudge.core.text import as_text
from jevjudge.inputs.cells import UNQUOTED
from jevjudge.inputs.chat import (
    FAILED_CALL,
    Chats,
    chat_or_text,
    is_chat,
    user_turns,
)
from jevjudge.inputs.columns import CANDIDATE, EXTRA
from jevjudge.inputs.context import add_context
from jevjudge.inputs.dialogue import Dialogue, has_answer
from jevjudge.inputs.history import add_history, is_answered_in_chat, place_chat
from jevjudge.inputs.messages.changes import Change
from jevjudge.inputs.messages.exchange import Messages
from jevjudge.inputs.messages.model import ASSISTANT, TOOL, USER, Message, ToolCall, ToolResult, in_turns
from jevjudge.inputs.messages.payloads import read_call
from jevjudge.inputs.messages.written import decoded
from jevjudge.inputs.preferences import as_pair
from jevjudge.inputs.values import Row, RowError, as_name, dig, folded, quoted

NO_ID = ""
_SIMPLE = frozenset({"id", "prompt", *ANSWERS, "group", "cluster", "gold", "label", "variant", "task"})
_NEVER_PLAIN = frozenset({"prompt_a", "prompt_b", "responses"})
_ERRORS = ("error", "error_a", "error_b")
_CHATS = {CONVERSATION: "messages"} | {CONVERSATION + side: CONVERSATION + side for side in SIDES}
"""What a rubric calls a whole conversation, and what a row does."""


class ItemMaker:
    """Makes items that no rubric has yet checked. Gold is as it was given, and a missing id is `NO_ID`."""

    def __init__(self, chats: Chats, extra: list[str], *, needs_text: bool) -> None:
        self._chats, self._extra, self._needs_text = chats, extra, needs_text
        self._shows_conversation = not _CHATS.keys().isdisjoint(extra)
        self._shows_more = self._shows_conversation or "tools" in extra
        self._changes = chats.changes
        self._chats_answered: set[bool] = set()
        self._groups: dict[str, str] = {}
        self._groups_as_typed: dict[str, str] = {}

    def make(self, fields: Row) -> Item:
        state: State = {}
        item = Item(NO_ID, state)
        may_be_plain = not self._shows_more
        if not _SIMPLE.issuperset(fields):
            fields = self._fill(item, dict(fields))
            may_be_plain = may_be_plain and _NEVER_PLAIN.isdisjoint(fields)
            may_be_plain = may_be_plain and not any(map(fields.get, _ERRORS))
        given = fields.get("id")
        item.id = given if type(given) is int else given.strip() if type(given) is str else _odd_id(given)
        item.gold = fields.get("gold")
        if "group" in fields:
            group = fields["group"]
            item.group = (type(group) is str and self._groups_as_typed.get(group)) or self._group(group)
        if "cluster" in fields:
            item.cluster = as_name(fields["cluster"], "the cluster")
        if not (may_be_plain and self._chats.add_plain_text(state, fields)):
            self._add_dialogue(item, fields)
        if self._changes.pending:
            self._changes.end_row(has_answer=has_answer(state))
        return item

    def check_answered(self) -> None:
        """One chat with no answer is a blank. If none has one, the answers are somewhere else."""
        if self._needs_text and self._chats_answered == {False}:
            raise RowError("no chat ends with an answer; if a column holds it, use --map response=COLUMN")

    def _group(self, given: Json) -> str | None:
        """`Refunds` and `refunds` are one group, under the spelling that came first."""
        if name := as_name(given, "the group"):
            self._groups_as_typed[name] = self._groups.setdefault(folded(name), name)
        return name and self._groups_as_typed[name]

    def _add_dialogue(self, item: Item, fields: Row) -> None:
        dialogue = Dialogue(item, fields, self._chats, shows_conversation=self._shows_conversation)
        dialogue.read(needs_text=self._needs_text)
        self._chats_answered |= dialogue.answered
        if "tools" in self._extra:
            dialogue.add_tools(item.state.get("tools", fields.get("tools")))

    def _fill(self, item: Item, fields: Row) -> Row:
        """Take what few rows have, and return the fields with the prompt and answers in the usual places."""
        _keep_recording(item, fields)
        if UNQUOTED in fields:
            self._changes.pending += [Change.UNQUOTED] * fields[UNQUOTED]
        if "name" in fields:
            fields["id"] = fields["name"]
        self._read_chats(fields)
        if "answer" in fields:
            is_answered = "messages" in fields and is_answered_in_chat(fields, self._chats)
            fields.setdefault("reference" if is_answered else "response", fields["answer"])
        add_context(item.state, fields, self._chats)
        self._find_answers(fields)
        self._find_prompt(fields)
        if fields.get("tool_calls"):
            self._add_calls(fields)
        item.state.update(
            (name, value) for name in self._extra if (value := fields.get(EXTRA + name)) not in (None, "")
        )
        return fields

    def _read_chats(self, fields: Row) -> None:
        """Leave a transcript or nothing in each field for a whole conversation."""
        for shown, name in _CHATS.items():
            own, usual = fields.get(EXTRA + shown), fields.pop(name, None)
            if not (value := own or usual) or "chosen" in fields:
                continue
            found = self._chats.read_prompt(value)
            # Beside a prompt, a list of texts with no roles is a log.
            if found and (found.is_wrapped or not fields.get("prompt") or is_chat(chat_or_text(value))):
                fields[name] = found
                fields.pop(EXTRA + shown, None)
            elif not own and (name != "messages" or not fields.get("prompt")):
                raise RowError(f"expected a list of messages with role and content, not {quoted(value)}")

    def _find_answers(self, fields: Row) -> None:
        if "chosen" in fields and "rejected" in fields:
            fields |= as_pair(fields)
        if "conversation_a" in fields and "conversation_b" in fields:
            for side in SIDES:
                fields["prompt" + side] = fields[CONVERSATION + side]
                fields.pop("response" + side, None)
        if isinstance(fields.get("tools_called"), list) and fields["tools_called"]:
            reply = self._chats.read_answer(fields.get("response"))
            fields["response"] = replace(reply, messages=_steps(fields["tools_called"]) + reply.messages)
        if (error := fields.get("error")) and fields.keys().isdisjoint(("response_a", "conversation_a")):
            # Text under `error` may be someone's remark on the answer, so only an API's error object voids one.
            is_alone = not (has_answer(fields) or "messages" in fields or is_chat(fields.get("prompt")))
            if isinstance(error, dict) or is_alone:
                fields["response"] = FAILED_CALL
        if CANDIDATE + "A" in fields:
            fields["responses"] = [fields.get(CANDIDATE + label) for label in CANDIDATE_LABELS]
            while len(fields["responses"]) > 2 and fields["responses"][-1] in (None, ""):
                fields["responses"].pop()
        if (responses := fields.get("responses")) is not None:
            if isinstance(responses, list | dict) and 2 <= len(responses) <= len(CANDIDATE_LABELS):
                fields["responses"] = _candidates(fields)
            elif fields.keys().isdisjoint(ANSWERS):
                raise RowError(
                    f"responses must be a list of 2 to {len(CANDIDATE_LABELS)}, not {quoted(responses)}"
                )
            else:
                del fields["responses"]

    def _find_prompt(self, fields: Row) -> None:
        if fields.get("input") and isinstance(fields.get("prompt"), str):
            fields["prompt"] += "\n\n" + as_text(fields["input"])
        if "prompt" not in fields and isinstance(fields.get("turns"), list):
            fields["prompt"] = user_turns(fields["turns"])
        if "messages" in fields:
            place_chat(fields, self._chats)
        if fields.get("history"):
            add_history(fields, self._chats)

    def _add_calls(self, fields: Row) -> None:
        """A reply that was saved as two columns, its text and its calls."""
        calls = fields["tool_calls"]
        calls = decoded(calls) if isinstance(calls, str) else calls
        if not (calls and isinstance(calls, list | dict)):
            return
        if "response" not in fields or fields["response"] is FAILED_CALL or "tools_called" in fields:
            self._changes.add(Change.OTHER_CALLS)
            return
        reply = fields["response"] = self._chats.read_answer(fields["response"])
        if reply.has(USER) or any(
            isinstance(part, ToolCall) for said in reply.messages for part in said.parts
        ):
            self._changes.add(Change.OTHER_CALLS)
            return
        made, *results = _steps(calls if isinstance(calls, list) else [calls])
        steps = (
            (made, *results, *reply.messages) if results else (*reply.messages, replace(made, is_step=True))
        )
        fields["response"] = replace(reply, messages=in_turns(steps))


def _candidates(fields: Row) -> list[Json]:
    responses = fields["responses"]
    if isinstance(responses, list):
        return responses
    # The keys are often models' names, which no judge may see.
    names = sorted(responses)
    if fields.get("gold") in names:
        fields["gold"] = CANDIDATE_LABELS[names.index(fields["gold"])]
    return [responses[name] for name in names]


def _steps(calls: list[Json]) -> Messages:
    """DeepEval's `tools_called`, where each call holds its own output."""
    outputs = (output for call in calls if (output := dig(call, "output")) is not None)
    made = Message(ASSISTANT, tuple(map(read_call, calls)))
    return (made, *(Message(TOOL, (ToolResult(output),)) for output in outputs))


def _odd_id(given: Json) -> str | int:
    name = as_name(given, "the id") or NO_ID
    return int(name) if isinstance(given, float) and given.is_integer() else name


def _keep_recording(item: Item, fields: Row) -> None:
    if judgments := fields.get("judgments"):
        if not isinstance(judgments, dict):
            raise RowError("judgments must map each judge's name to a list of its judgments")
        item.judgments = {name: made for name, made in judgments.items() if made is not None}
        for name, made in item.judgments.items():
            if not isinstance(made, list) or not all(isinstance(judgment, dict) for judgment in made):
                raise RowError(f"the judgments of {quoted(name)} must be a list of objects")
    if isinstance(labels := fields.get("labels"), list) and labels and (judgments or "task" in fields):
        item.labels = [as_name(label, "a label") or "" for label in labels]
    if isinstance(fields.get("meta"), dict):
        # These names are ours, for a row that one version lacks or failed on.
        item.meta = {k: v for k, v in fields["meta"].items() if k not in ("missing", FAILED_CALLS)}
