"""Reasoning blocks such as `<think>`, which are not part of an answer."""

import re
from bisect import bisect_left
from collections.abc import Iterable

type _Tag = re.Match[str]

_MISTRAL = r"\[(?P<closes>/)?(?P<name>THINK)\]"
_GEMMA = r"<(?:\|channel>thought|(?P<closes>channel\|>))(?P<name>)"

_GOES_ON = re.compile(r"[,.)]| [a-z]")
_NAMES_A_TAG = re.compile(
    r" (?:is (?:an?|the|used|how|what|where)|tags?|tokens?|blocks?|opens|marks|starts|begins|and)\b"
)
_STRING_STARTS = re.compile(r"""[\s(\[,=:][rfb]{0,2}["'`]\Z""")
_STRING_ENDS = re.compile(r"""["'`][,)\]}]""")
_PLACEHOLDER = re.compile(r"(?:\{\w*+\}|\\\w|%s|[^\w`]){0,40}+")


class Thinking:
    """Removes blocks in the given tags. `think` also stands for Mistral's and Gemma's own marks."""

    def __init__(self, tags: Iterable[str]) -> None:
        names = [tag.strip().strip("</>") for tag in tags if tag.strip()]
        any_name = "|".join(map(re.escape, names)) or "(?!)"
        self._kinds = [_Blocks(rf"<(?P<closes>/)?(?P<name>(?i:{any_name}))\s*>")]
        if "think" in map(str.lower, names):
            self._kinds += [_Blocks(_MISTRAL), _Blocks(_GEMMA)]

    def has_tag(self, text: str) -> bool:
        return ("<" in text or "[" in text) and any(blocks.tag.search(text) for blocks in self._kinds)

    def strip(self, text: str) -> str | None:
        """The text without its blocks, or None if one never closes."""
        if not self.has_tag(text):
            return text
        for blocks in self._kinds:
            if (kept := blocks.strip(text)) is None:
                return None
            text = kept
        return text


class _Blocks:
    """Blocks in one style of tag. Tags inside code, and a tag that a sentence merely mentions, are text."""

    def __init__(self, tag: str) -> None:
        self.tag = re.compile(tag)
        self._code_or_tag = re.compile(rf"```.*?```|`[^`\n]*`|{tag}", re.DOTALL)

    def strip(self, text: str) -> str | None:
        if not (tags := list(self.tag.finditer(text))):
            return text
        closes = _Closes(tag for tag in tags if tag["closes"])
        kept: list[str] = []
        start = at = 0
        mentioned = False
        while at < tags[-1].end() and (tag := self._code_or_tag.search(text, at)):
            at = tag.end()
            if tag["name"] is None:
                continue
            if tag["closes"]:
                # Some chat templates put the opening tag in the prompt.
                is_text = mentioned or _is_in_sentence(tag) or _is_quoted(tag)
                if not start and (not is_text or _before(tag, 1) == "\n"):
                    start = at
            elif _is_mention(tag, close := closes.after(tag)):
                mentioned = True
            elif close:
                kept.append(text[start : tag.start()])
                start = at = close.end()
            elif _starts_sentence(tag, start):
                return None
            else:
                mentioned = True
        return "".join([*kept, text[start:]]).strip() if start else text


class _Closes:
    """A text's closing tags."""

    def __init__(self, tags: Iterable[_Tag]) -> None:
        self._tags: dict[tuple[str, bool], list[_Tag]] = {}
        for tag in tags:
            self._tags.setdefault((tag["name"].lower(), _is_quoted(tag)), []).append(tag)

    def after(self, opening: _Tag) -> _Tag | None:
        """Reasoning may quote its own closing tag, so one in quotes counts only if there is no other."""
        for is_quoted in (False, True):
            tags = self._tags.get((opening["name"].lower(), is_quoted), [])
            if (at := bisect_left(tags, opening.end(), key=re.Match.start)) < len(tags):
                return tags[at]
        return None


def _is_mention(opening: _Tag, close: _Tag | None) -> bool:
    """Whether an opening tag is what a sentence or a program is about."""
    text, at = opening.string, opening.end()
    # A string in a program is about the tag. A string in a structured answer may hold real reasoning.
    if _STRING_STARTS.search(_before(opening, 4)) and not text.startswith(("{", "[")):
        return True
    is_inside = not _starts_sentence(opening, 0)
    if is_inside and close and _PLACEHOLDER.fullmatch(text, at, close.start()):
        return True
    is_named = _NAMES_A_TAG.match(text, at) or (is_inside and _GOES_ON.match(text, at))
    return bool(is_named) and (close is None or _is_in_sentence(close))


def _before(tag: _Tag, length: int) -> str:
    return tag.string[max(0, tag.start() - length) : tag.start()]


def _starts_sentence(tag: _Tag, start: int) -> bool:
    return _before(tag, min(80, tag.start() - start)).rstrip(" \t")[-1:] in "\n\r.!?。"


def _is_in_sentence(close: _Tag) -> bool:
    return _before(close, 1) == " " and bool(_GOES_ON.match(close.string, close.end()))


def _is_quoted(close: _Tag) -> bool:
    return bool(_STRING_STARTS.search(_before(close, 4)) or _STRING_ENDS.match(close.string, close.end()))
