"""Harmony, the format of gpt-oss: message objects, token text, and that text with its tokens removed."""

import re
from collections.abc import Iterator

from jevjudge.core.item import Json
from jevjudge.inputs.messages.model import ASSISTANT, Part, Reasoning, Text
from jevjudge.inputs.messages.payloads import call_of, text_in
from jevjudge.inputs.values import Row, dig

TEXT_STARTS = ("analysis", "assistant", "commentary to=")
"""How a completion may start once its tokens are removed."""

_BOUNDARY = re.compile(r"<\|(?:start|end|call|return)\|>")
_CHANNEL = re.compile(r"<\|channel\|>\s*(\w+)")
_RECIPIENT = re.compile(r"\bto=([\w.-]+)")
_AUTHOR = re.compile(r"\s*(?!to=)([\w.-]+)")
_TO_FINAL = "<|end|><|start|>assistant<|channel|>final<|message|>"
_BARE_HEADER = re.compile(
    r"(?:assistant|^)(?P<channel>analysis|commentary) to=(?P<recipient>[\w.-]{1,100}?) ?(?:json|code)?(?=[{\s])"
    r"|(?P<tool>functions\.[\w-]{1,100}) to=assistant(?:commentary)?"
    r"|assistant(?P<plain>analysis|commentary|final)"
)
_BARE_REASONING = re.compile(r"analysis(?:We|The|User|I|Need|Let)[ ']")


def as_chat_message(entry: Json) -> Row | None:
    """A message whose role is under `author`."""
    if isinstance(role := dig(entry, "author", "role"), str) and "content" in entry:
        return {**entry, "role": role}
    return None


def read_part(part: Row) -> list[Part] | None:
    match part:
        case {"type": "developer_content"}:
            return [Text(text_in(part.get("instructions")))]
        case {"type": "system_content"}:
            # It holds the model's name and settings.
            return []
    return None


def on_channel(message: Row, parts: list[Part]) -> list[Part]:
    """An assistant's parts, which are a call if they have a recipient and reasoning on `analysis`."""
    text = "".join(part.text for part in parts if isinstance(part, Text))
    if isinstance(recipient := message.get("recipient"), str) and recipient not in ("all", "user", ASSISTANT):
        return [call_of(recipient.removeprefix("functions."), text.strip())]
    return [Reasoning(text)] if message.get("channel") == "analysis" else parts


def split_text(text: str) -> list[Row] | None:
    """Token text as message objects. None for other text, even if it mentions the tokens."""
    start = text.lstrip()
    if start.startswith(("<|start|>", "<|channel|>", "to=")) and "<|message|>" in text:
        return list(_messages(start))
    if "<|" in text:
        # A chat template may have opened the analysis channel in the prompt.
        thought, found, rest = start.removeprefix("analysis<|message|>").partition(_TO_FINAL)
        if found and "<|" not in thought and not thought.endswith(("`", " ")):
            return list(_messages(f"<|channel|>analysis<|message|>{thought}{_TO_FINAL}{rest}"))
    elif start.startswith(TEXT_STARTS) and _lost_its_tokens(start):
        return list(_messages(_BARE_HEADER.sub(_header, _opened(start))))
    return None


def _lost_its_tokens(text: str) -> bool:
    if text.startswith("analysis"):
        return bool(_BARE_REASONING.match(text) or _BARE_HEADER.search(text))
    return bool(_BARE_HEADER.match(text))


def _opened(text: str) -> str:
    return text if text.startswith(ASSISTANT) else ASSISTANT + text


def _header(found: re.Match[str]) -> str:
    if found["tool"]:
        return f"<|start|>{found['tool']}<|message|>"
    recipient = f" to={found['recipient']}" if found["recipient"] else ""
    return f"<|start|>assistant<|channel|>{found['channel'] or found['plain']}{recipient}<|message|>"


def _messages(text: str) -> Iterator[Row]:
    for segment in _BOUNDARY.split(text):
        header, has_body, body = segment.partition("<|message|>")
        if not has_body:
            # The start of a turn that was never written, or else words outside any message.
            if segment.strip() not in ("", ASSISTANT) and "<|" not in segment:
                yield {"role": ASSISTANT, "content": segment, "channel": "final"}
            continue
        author, channel, recipient = _AUTHOR.match(header), _CHANNEL.search(header), _RECIPIENT.search(header)
        role = author[1] if author else ASSISTANT
        yield {
            "role": role if role in ("system", "developer", "user", ASSISTANT) else "tool",
            "content": body,
            "channel": channel[1] if channel else None,
            "recipient": recipient[1] if recipient else None,
        }
