"""A row's fields as an item's state and names."""

from jevjudge.core.item import FAILED_CALLS, SIDES, Item, Json, State
from jevjudge.core.rubric import CANDIDATE_LABELS
from jevjudge.core.text import as_text
from jevjudge.inputs.chat import (
    FAILED_CALL,
    Chats,
    is_chat,
    is_failed_call,
    question_of,
    shared_prompt,
    tool_call,
    user_turns,
)
from jevjudge.inputs.columns import CANDIDATE, EXTRA
from jevjudge.inputs.names import CONTEXT_FIELDS
from jevjudge.inputs.preferences import as_pair
from jevjudge.inputs.values import Row, RowError, as_name, dig, folded, quoted

NO_ID = ""
_NOTHING_RETRIEVED = "(no passages)"
_ANSWERS = ("response", "response_a", "response_b")
_SIMPLE = frozenset({"id", "prompt", *_ANSWERS, "group", "cluster", "gold", "label", "variant", "task"})


class ItemMaker:
    """Makes items that no rubric has yet checked. Gold is as it was given, and a missing id is `NO_ID`."""

    def __init__(self, chats: Chats, extra: list[str], *, needs_text: bool) -> None:
        self._chats, self._extra, self._needs_text = chats, extra, needs_text
        self._chats_answered: set[bool] = set()
        self._groups: dict[str, str] = {}

    def make(self, fields: Row) -> Item:
        state: State = {}
        item = Item(NO_ID, state)
        if not _SIMPLE.issuperset(fields):
            fields = self._fill(item, dict(fields))
        given = fields.get("id")
        item.id = given if type(given) is int else given.strip() if type(given) is str else _odd_id(given)
        item.gold = fields.get("gold")
        if "group" in fields:
            item.group = self._group(as_name(fields["group"], "the group"))
        if "cluster" in fields:
            item.cluster = as_name(fields["cluster"], "the cluster")
        prompt = fields.get("prompt")
        if type(prompt) is str:
            if prompt and not prompt.isspace():
                state["prompt"] = prompt
        elif prompt is not None:
            if is_chat(prompt) and not _has_answer(fields):
                fields = fields | self._last_turn(prompt)
            self._add_prompt(state, fields["prompt"], "")
        for name in _ANSWERS:
            if name in fields and (self._needs_text or fields[name] is not None):
                state[name] = self._chats.answer(fields[name])
                if not state[name] and (is_failed_call(fields[name]) or _reports_error(fields, name)):
                    item.meta.setdefault(FAILED_CALLS, []).append(name)
        return item

    def check_answered(self) -> None:
        """One chat with no answer is a blank. If none has one, the answers are somewhere else."""
        if self._needs_text and self._chats_answered == {False}:
            raise RowError("no chat ends with an answer; if a column holds it, use --map response=COLUMN")

    def _group(self, name: str | None) -> str | None:
        """`Refunds` and `refunds` are one group, under the spelling that came first."""
        return name and self._groups.setdefault(folded(name), name)

    def _last_turn(self, conversation: Json) -> Row:
        prompt, answer = self._chats.split(conversation)
        self._chats_answered.add(bool(answer))
        return {"prompt": prompt, "response": answer}

    def _add_prompt(self, state: State, value: Json, side: str) -> None:
        system, prompt = self._chats.prompt(value)
        if system.strip():
            state["system" + side] = system
        if prompt:
            state["prompt" + side] = prompt

    def _fill(self, item: Item, fields: Row) -> Row:
        """Take what few rows have, and return the fields with the prompt and answers in the usual places."""
        _keep_recording(item, fields)
        state = item.state
        if "name" in fields:
            fields["id"] = fields["name"]
        if "other_evidence" in fields and fields.get("evidence") in (None, ""):
            fields["evidence"] = fields["other_evidence"]
        if "answer" in fields:
            is_answered = is_chat(chat := fields.get("messages")) and self._chats.split(chat)[1]
            fields.setdefault("reference" if is_answered else "response", fields["answer"])
        for name in CONTEXT_FIELDS:
            if name in fields and (text := _context(fields[name])):
                state[name] = text
            elif name.startswith("evidence") and fields.get(name) == []:
                state[name] = _NOTHING_RETRIEVED
        self._find_answers(fields, state)
        self._find_prompt(fields, state)
        state.update(
            (name, value) for name in self._extra if (value := fields.get(EXTRA + name)) not in (None, "")
        )
        return fields

    def _find_answers(self, fields: Row, state: State) -> None:
        if "chosen" in fields and "rejected" in fields:
            fields |= as_pair(fields, self._chats)
        if fields.get("conversation_a") and fields.get("conversation_b"):
            for side in SIDES:
                fields["prompt" + side], fields["response" + side] = self._chats.split(
                    fields["conversation" + side]
                )
        if isinstance(fields.get("tools_called"), list) and fields["tools_called"]:
            fields["response"] = _with_tools(fields["tools_called"], fields.get("response"))
        # Text under `error` may be someone's remark on the answer, so only an API's error object voids one.
        is_alone = not (_has_answer(fields) or is_chat(fields.get("messages") or fields.get("prompt")))
        if (
            (error := fields.get("error"))
            and "response_a" not in fields
            and (isinstance(error, dict) or is_alone)
        ):
            fields["response"] = FAILED_CALL
        if CANDIDATE + "A" in fields:
            fields["responses"] = [fields.get(CANDIDATE + label) for label in CANDIDATE_LABELS]
            while len(fields["responses"]) > 2 and fields["responses"][-1] in (None, ""):
                fields["responses"].pop()
        if (responses := fields.get("responses")) is not None:
            if isinstance(responses, list | dict) and 2 <= len(responses) <= len(CANDIDATE_LABELS):
                state["responses"] = self._candidates(fields)
            elif fields.keys().isdisjoint(_ANSWERS):
                raise RowError(
                    f"responses must be a list of 2 to {len(CANDIDATE_LABELS)}, not {quoted(responses)}"
                )

    def _find_prompt(self, fields: Row, state: State) -> None:
        if fields.get("input") and isinstance(fields.get("prompt"), str):
            fields["prompt"] += "\n\n" + as_text(fields["input"])
        if "prompt" not in fields and isinstance(fields.get("turns"), list):
            fields["prompt"] = user_turns(fields["turns"])
        messages = fields.get("messages")
        if messages and "chosen" not in fields and (is_chat(messages) or not fields.get("prompt")):
            asked, answer = self._chats.split(messages)
            repeats_answer = _has_answer(fields) and dig(answer, -1, "role") == "assistant"
            fields["prompt"] = asked + answer[: len(answer) - repeats_answer]
        for side in SIDES:
            if fields.get("prompt" + side):
                self._add_prompt(state, fields["prompt" + side], side)
        if "prompt_a" in state and not fields.get("prompt"):
            _share_prompt(state)

    def _candidates(self, fields: Row) -> Row:
        responses = fields["responses"]
        if isinstance(responses, dict):
            # The keys are often models' names, which no judge may see.
            names = sorted(responses)
            if fields.get("gold") in names:
                fields["gold"] = CANDIDATE_LABELS[names.index(fields["gold"])]
            responses = [responses[name] for name in names]
        return dict(zip(CANDIDATE_LABELS, map(self._chats.answer, responses), strict=False))


def _odd_id(given: Json) -> str | int:
    name = as_name(given, "the id") or NO_ID
    return int(name) if isinstance(given, float) and given.is_integer() else name


def _reports_error(fields: Row, answer_field: str) -> bool:
    """Whether the row has an error for this answer: `error`, or in a pair `error_a` or `error_b`."""
    return bool(fields.get("error") or fields.get(answer_field.replace("response", "error")))


def _has_answer(fields: Row) -> bool:
    """Whether an answer has a field of its own, even a null one: then it is not the end of the chat."""
    return not fields.keys().isdisjoint(("response", "response_a", "responses"))


def _share_prompt(state: State) -> None:
    old, new = state["prompt_a"], state.get("prompt_b", "")
    if question_of(old) != question_of(new):
        raise RowError("the two sides answer different questions; give the shared one as prompt")
    state["prompt"] = old if old == new else shared_prompt(old)
    if old == new:
        del state["prompt_a"], state["prompt_b"]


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


def _context(value: Json) -> str:
    """Evidence, a reference or a system prompt as text. Passages are set apart by blank lines."""
    if isinstance(value, list):
        value = [part.get("text") if dig(part, "type") == "text" else part for part in value]
    text = as_text(value)
    return "" if text.isspace() else text


def _with_tools(calls: list[Json], answer: Json) -> list[Row]:
    results = [
        {"role": "tool", "content": result} for call in calls if (result := dig(call, "output")) is not None
    ]
    made = {"role": "assistant", "content": None, "tool_calls": list(map(tool_call, calls))}
    return [made, *results, {"role": "assistant", "content": answer}]
