"""Where the question ends and the answer starts."""

from dataclasses import dataclass

from jevjudge.inputs.messages.closing import is_goodbye
from jevjudge.inputs.messages.model import ASSISTANT, SYSTEM, USER, Message, Text

type Messages = tuple[Message, ...]


@dataclass(frozen=True, slots=True)
class Exchange:
    """A conversation up to the user's last question, what follows it, and the user's goodbye."""

    asked: Messages
    answer: Messages
    goodbye: Messages = ()


def question_end(messages: Messages) -> int:
    """The position after the user's last message."""
    return max((at for at, message in enumerate(messages, 1) if message.role == USER), default=0)


def last_exchange(messages: Messages) -> Exchange:
    last = max((at for at, message in enumerate(messages, 1) if message.role != USER), default=0)
    start = question_end(messages[:last])
    answer, closing = messages[start:last], messages[last:]
    if start and any(message.role == ASSISTANT for message in answer) and _only_ends(closing, answer[-1]):
        return Exchange(messages[:start], answer, closing)
    end = question_end(messages)
    return Exchange(messages[:end], messages[end:])


def _only_ends(closing: Messages, earlier: Message) -> bool:
    is_text = all(isinstance(part, Text) for message in closing for part in message.parts)
    return is_text and all(is_goodbye(message.text, earlier.text) for message in closing)


def repeats_question(reply: Messages, asked: Messages) -> bool:
    """Whether a reply is the whole conversation, as a LangGraph state is."""
    own, repeated = ([m.text.strip() for m in messages if m.role == USER] for messages in (asked, reply))
    return bool(repeated) and (not own or own[-1] in repeated)


def continued(asked: Messages, reply: Messages) -> Exchange:
    """For a reply that repeats the question. Whichever of the two has more history gives the prompt."""
    whole = last_exchange(reply)
    steps = asked[question_end(asked) :]
    repeated = [(m.role, m.parts) for m in whole.answer[: len(steps)]] == [(m.role, m.parts) for m in steps]
    cut = len(steps) if repeated else 0
    system, history = system_apart(asked)
    own_system, own_history = system_apart(whole.asked + whole.answer[:cut])
    prompt = (system or own_system) + max(history, own_history, key=len)
    return Exchange(prompt, whole.answer[cut:], whole.goodbye)


def system_apart(messages: Messages) -> tuple[Messages, Messages]:
    start = next((at for at, message in enumerate(messages) if message.role != SYSTEM), len(messages))
    return messages[:start], messages[start:]
