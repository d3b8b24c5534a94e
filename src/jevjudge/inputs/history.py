"""A row's earlier turns, where one column holds a chat and another the question."""

import re
from dataclasses import replace

from jevjudge.core.item import Json
from jevjudge.inputs.chat import Chats, is_chat
from jevjudge.inputs.dialogue import has_answer
from jevjudge.inputs.messages.changes import Change
from jevjudge.inputs.messages.exchange import Messages, last_exchange, question_end, system_apart
from jevjudge.inputs.messages.model import ASSISTANT, SYSTEM, USER, Message, Text, Transcript
from jevjudge.inputs.messages.written import decoded
from jevjudge.inputs.values import Row, RowError, quoted

_WORDS_OF_A_QUOTATION = 3
"""A shorter text, such as "Why?", may be inside another by chance."""
_CHAT_TEMPLATE = re.compile(r"<[|\uff5c]|\[INST\]|<start_of_turn>|### |\b(?i:human|user|assistant):")


def is_answered_in_chat(fields: Row, chats: Chats) -> bool:
    """Whether the chat under `messages` holds the answer to the row's question."""
    chat: Transcript = fields["messages"]
    question = _question(_asked(fields, chats).messages)
    is_apart = question and chat.has(USER) and not _asks(chat.messages, question)
    return bool(last_exchange(chat.messages).answer) and not is_apart


def place_chat(fields: Row, chats: Chats) -> None:
    """Make the chat under `messages` the row's prompt, its answer, or the turns before its prompt."""
    chat: Transcript = fields["messages"]
    if not (fields.get("prompt") or has_answer(fields)):
        fields["prompt"] = chat
        return
    asked = _asked(fields, chats)
    question = _question(asked.messages)
    is_apart = bool(question) and not _asks(chat.messages, question)
    if not has_answer(fields):
        fields["prompt" if chat.has(USER) else "response"] = chat
        if is_apart and chat.has(USER):
            chats.changes.add(Change.OTHER_PROMPT)
    elif fields.get("prompt") and not chat.has(USER):
        if all(message.role == SYSTEM for message in chat.messages):
            fields["prompt"] = _after(chat, asked)
        else:
            chats.changes.add(Change.OTHER_CHAT)
    elif is_apart and _is_earlier(chat.messages, question, fields):
        fields["prompt"] = _after(chat, asked)
        chats.changes.add(Change.EARLIER_TURNS)
    else:
        fields["prompt"] = replace(chat, messages=_before_answer(chat.messages, fields.get("response")))


def add_history(fields: Row, chats: Chats) -> None:
    """Put the turns under `history` before the prompt."""
    given = fields["history"]
    if not (given := decoded(given) if isinstance(given, str) else given):
        return
    if (history := _read_history(given, chats)) is None:
        chats.changes.add(Change.OTHER_HISTORY)
        return
    asked = _asked(fields, chats)
    if not asked.messages:
        if history.messages and history.messages[-1].role == USER:
            fields["prompt"] = history
        return
    # An application often saves its history after it has added this turn.
    last = last_exchange(history.messages)
    is_this_turn = not last.answer or _is_answer(last.answer[-1], fields)
    if is_this_turn and last.asked and _question(last.asked) == _question(asked.messages):
        history = replace(history, messages=last.asked[:-1])
    if not _holds(asked, history):
        fields["prompt"] = _after(history, asked)
        chats.changes.add(Change.EARLIER_TURNS)


def _holds(asked: Transcript, history: Transcript) -> bool:
    """Whether the prompt has these turns already, as messages or written into its text."""
    texts = [message.text for message in asked.messages]
    shown = "\n".join(texts) if history.has(ASSISTANT) else texts
    return all(message.text in shown for message in history.messages)


def _read_history(given: Json, chats: Chats) -> Transcript | None:
    if is_chat(given) or isinstance(given, dict):
        return chats.read_prompt(given)
    if not isinstance(given, list):
        return None
    turns: list[Message] = []
    for pair in given:
        match pair:
            case [str(question), str() | None as answer]:
                turns.append(Message(USER, (Text(question),)))
                turns += [Message(ASSISTANT, (Text(answer),))] if answer else []
            case _:
                return None
    return Transcript(tuple(turns))


def _asked(fields: Row, chats: Chats) -> Transcript:
    """The prompt's own messages. They stay in the row, so that nothing is read or counted twice."""
    if not (prompt := fields.get("prompt")):
        return Transcript()
    found = chats.read_prompt(prompt)
    if found is None and isinstance(prompt, str):
        return chats.as_written(prompt, USER)
    asked = fields["prompt"] = found or chats.as_written(prompt, USER)
    return asked


def _question(messages: Messages) -> str:
    end = question_end(messages)
    return _spaced(messages[end - 1].text) if end else ""


def _spaced(text: str) -> str:
    return " ".join(text.split())


def _asks(chat: Messages, question: str) -> bool:
    """Whether the question is one of the user's turns, perhaps inside a template."""
    turns = [_spaced(message.text) for message in chat if message.role == USER]
    return question in turns or any(_quotes(turn, question) for turn in turns)


def _quotes(text: str, part: str) -> bool:
    # Some scripts have no spaces to count words by.
    is_long = len(part.split()) >= _WORDS_OF_A_QUOTATION or (len(part) > 5 and not part.isascii())
    return is_long and part in text


def _is_earlier(chat: Messages, question: str, fields: Row) -> bool:
    """For a chat that lacks the question: whether it came first, or is the same exchange in other words."""
    last = last_exchange(chat)
    own = _question(last.asked)
    if not last.answer or _is_answer(last.answer[-1], fields):
        if question in own or (own in question and _CHAT_TEMPLATE.search(question)):
            return False
    elif not _quotes(question, own) or _spaced(last.answer[-1].text) in question:
        return True
    raise RowError(
        f"its prompt {quoted(question)} and its chat's last question {quoted(own)} could each be what was "
        "answered. If the chat came before the prompt, use --map history=COLUMN with the chat's column. "
        "Otherwise --map prompt= judges by the chat alone, and --map messages= by the prompt alone"
    )


def _is_answer(message: Message, fields: Row) -> bool:
    answer = fields.get("response")
    return isinstance(answer, str) and bool(answer) and message.text.strip() == answer.strip()


def _after(earlier: Transcript, asked: Transcript) -> Transcript:
    (system, turns), (own_system, own_turns) = system_apart(earlier.messages), system_apart(asked.messages)
    return Transcript((own_system or system) + turns + own_turns, asked.tools or earlier.tools)


def _before_answer(messages: Messages, answer: Json) -> Messages:
    """A chat beside an answer's own column may end with that answer, or with the ideal one."""
    exchange = last_exchange(messages)
    if exchange.goodbye and exchange.answer[-1].text == answer:
        messages = exchange.asked + exchange.answer
    return messages[:-1] if messages and messages[-1].role == ASSISTANT else messages
