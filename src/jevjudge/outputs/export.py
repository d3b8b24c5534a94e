"""A run's winning answers as training rows, in TRL's dataset layouts."""

import contextlib
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import orjson

from jevjudge.core.errors import InputError, UsageError
from jevjudge.core.item import Json, State, one_side
from jevjudge.core.request import TIE
from jevjudge.core.rubric import Rubric
from jevjudge.core.text import as_text
from jevjudge.outputs.run_folder import RunFolder

Kind = Literal["pairs", "picks"]
Layout = Literal["conversational", "standard"]
type Row = dict[str, Any]

_SIDES = {"A": "_a", "B": "_b", "old": "_a", "new": "_b"}
_COLUMNS = (["prompt", "chosen", "rejected"], ["prompt", "completion"])


class _LeftOutError(Exception):
    """Why an item gives no training row."""


@dataclass
class Selection:
    """Which of a run's items become training rows, and a count of those that do not."""

    kind: Kind
    layout: Layout
    min_confidence: float | None
    routes: Collection[str] | None
    items: int = 0
    left_out: Counter[str] = field(default_factory=Counter)

    def rows(self, folder: RunFolder, rubric: Rubric) -> Iterator[Row]:
        verdicts = (row for row in folder.verdicts() if row.get("rubric", rubric.name) == rubric.name)
        for item in folder.items():
            verdict = next(verdicts, None)
            if verdict is None or verdict["id"] != item.id:
                raise InputError(f"{folder.path}: its items and verdicts differ at id {item.id!r}")
            self.items += 1
            try:
                yield from self._rows_of(item.state, self._winner(verdict), rubric)
            except _LeftOutError as reason:
                self.left_out[str(reason)] += 1

    def _winner(self, row: Row) -> str:
        sides = [row["old"], row["new"]] if "old" in row else [row]
        if row["route"] == "identical":
            raise _LeftOutError("identical answers")
        if any(side["route"] == "forfeit" for side in sides):
            raise _LeftOutError("a blank answer")
        if row["verdict"] is None:
            raise _LeftOutError("no verdict")
        if row["verdict"] == TIE:
            raise _LeftOutError("a tie")
        if self.routes and row["route"] not in self.routes:
            raise _LeftOutError("another route")
        unchecked = (
            side["confidence"] or 0
            for side in sides
            if side["route"] == "accepted" and "labelled" not in side
        )
        if self.min_confidence and min(unchecked, default=1) < self.min_confidence:
            raise _LeftOutError("low confidence")
        return str(row["verdict"])

    def _rows_of(self, state: State, winner: str, rubric: Rubric) -> list[Row]:
        if not any(name.startswith("response") for name in state):
            raise _LeftOutError("no text")
        if rubric.is_best_of:
            chosen, others = state["responses"][winner], list(state["responses"].values())
        else:
            lost = one_side(state, "_b" if _SIDES[winner] == "_a" else "_a")
            state = one_side(state, _SIDES[winner])
            chosen, others = state.get("response"), [lost.get("response")]
            if self.kind == "pairs" and lost.get("prompt") != state.get("prompt"):
                raise _LeftOutError("the two sides' conversations differ")
        if not chosen:
            raise _LeftOutError("a blank answer")
        prompt = self._prompt(state)
        if self.kind == "picks":
            return [{"prompt": prompt, "completion": self._answer(chosen)}]
        rejected = [other for at, other in enumerate(others) if other and other not in (chosen, *others[:at])]
        if not rejected:
            raise _LeftOutError("identical answers" if all(others) else "a blank answer")
        return [
            {"prompt": prompt, "chosen": self._answer(chosen), "rejected": self._answer(r)} for r in rejected
        ]

    def _prompt(self, state: State) -> Json:
        """With its evidence, since an answer trained without its source teaches a model to invent one."""
        prompt, system, evidence = state.get("prompt"), state.get("system"), as_text(state.get("evidence"))
        if not prompt:
            raise _LeftOutError("no prompt")
        turns = _messages(prompt, "user")
        if evidence not in as_text([system, prompt]):
            turns[-1]["content"] = f"{evidence}\n\n{turns[-1]['content']}"
        if self.layout == "conversational":
            return (_messages(system, "system") if system else []) + turns
        _require_text(prompt)
        return "\n\n".join(filter(None, (system, turns[0]["content"])))

    def _answer(self, answer: Json) -> Json:
        return _messages(answer, "assistant") if self.layout == "conversational" else _require_text(answer)


def rubric_to_export(folder: RunFolder, name: str | None) -> Rubric:
    """The run's one rubric, or the one named. It must choose among answers."""
    summary = folder.summary
    if summary.get("command") not in ("grade", "compare"):
        raise UsageError(f"{folder.path}: only a run of grade or compare can be exported")
    rubrics = {given["name"]: Rubric.from_dict(given) for given in summary["rubrics"]}
    if name is None and len(rubrics) == 1:
        [name] = rubrics
    if name is None or name not in rubrics:
        raise UsageError(f"{folder.path}: choose a rubric of this run with --rubric: {', '.join(rubrics)}")
    rubric = rubrics[name]
    if not (rubric.is_pairwise or rubric.is_best_of or summary["command"] == "compare"):
        raise UsageError(
            f"{folder.path}: this run graded single answers, so none was chosen over another; "
            "export a run of compare, or of grade with --task pairwise or best-of"
        )
    return rubric


def is_export(path: Path) -> bool:
    """Whether every line is, byte for byte, as an export writes it. The columns alone fit a user's file too."""
    if not path.is_file():
        return False
    with path.open("rb") as lines:
        return all(map(_is_exported_line, lines))


def _is_exported_line(line: bytes) -> bool:
    try:
        row = orjson.loads(line)
    except orjson.JSONDecodeError:
        return False
    return isinstance(row, dict) and list(row) in _COLUMNS and orjson.dumps(row) + b"\n" == line


def _require_text(value: Json) -> str:
    if not isinstance(value, str):
        raise _LeftOutError("a chat, which needs the conversational layout")
    return value


def _messages(value: Json, role: str) -> list[Row]:
    if isinstance(value, str):
        return [{"role": role, "content": value}]
    return [
        turn | ({"tool_calls": list(map(_tool_call, turn["tool_calls"]))} if "tool_calls" in turn else {})
        for turn in value
    ]


def _tool_call(call: Row) -> Row:
    """Chat templates take arguments as an object, where OpenAI's API gives JSON text."""
    arguments = call.get("arguments") or {}
    if isinstance(arguments, str):
        with contextlib.suppress(orjson.JSONDecodeError):
            arguments = orjson.loads(arguments)
    return {"type": "function", "function": {"name": call["name"], "arguments": arguments}}
