"""Reasoning blocks such as `<think>`, which are not part of an answer."""

import re
from collections.abc import Iterable

_GOES_ON = re.compile(r"[,.)]| [a-z]")


class Thinking:
    """Removes blocks in the given tags. `think` also stands for Mistral's `[THINK]`."""

    def __init__(self, tags: Iterable[str]) -> None:
        names = [tag.strip().strip("</>") for tag in tags if tag.strip()]
        any_name = "|".join(map(re.escape, names)) or "(?!)"
        self._kinds = [_Blocks(rf"<(?P<closes>/)?(?P<name>(?i:{any_name}))\s*>")]
        if "think" in map(str.lower, names):
            self._kinds.append(_Blocks(r"\[(?P<closes>/)?(?P<name>THINK)\]"))

    def strip(self, text: str) -> str | None:
        """The text without its blocks, or None if one never closes."""
        for blocks in self._kinds:
            if (kept := blocks.strip(text)) is None:
                return None
            text = kept
        return text


class _Blocks:
    """Blocks in one style of tag. Tags inside code, and a tag that a sentence merely mentions, are text."""

    def __init__(self, tag: str) -> None:
        self._tag = re.compile(tag)
        self._code_or_tag = re.compile(rf"```.*?```|`[^`\n]*`|{tag}", re.DOTALL)

    def strip(self, text: str) -> str | None:
        if not self._tag.search(text):
            return text
        last_close = {tag["name"].lower(): tag.start() for tag in self._tag.finditer(text) if tag["closes"]}
        kept: list[str] = []
        start = at = 0
        mentioned = False
        while tag := self._code_or_tag.search(text, at):
            at = tag.end()
            if not tag["name"]:
                continue
            name = tag["name"].lower()
            if tag["closes"]:
                # Some chat templates put the opening tag in the prompt.
                in_sentence = text[tag.start() - 1 : tag.start()] == " " and _GOES_ON.match(text, at)
                start = start if start or mentioned or in_sentence else at
            elif last_close.get(name, -1) >= at:
                kept.append(text[start : tag.start()])
                tags = self._tag.finditer(text, at)
                start = at = next(t for t in tags if t["closes"] and t["name"].lower() == name).end()
            elif text[max(start, tag.start() - 80) : tag.start()].rstrip(" \t")[-1:] in "\n\r.!?。":
                return None
            else:
                mentioned = True
        return "".join([*kept, text[start:]]).strip() if start else text
