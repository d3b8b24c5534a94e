"""Answers that look like a broken pipeline's work: error messages, one text for many prompts, and blanks."""

import re
from array import array
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from xxhash import xxh3_64_intdigest as hash64

from jevjudge.core.item import CONVERSATION, REPORTED_ERROR, SIDES, Item, Json
from jevjudge.core.spool import Spool
from jevjudge.core.text import as_text
from jevjudge.inputs.values import quoted
from jevjudge.routing.columns import Ints, Mask

_OPENS_AS_ERROR = re.compile(
    r"""[\W_]{0,3}(
        (api.?|http.?|server.)?(error|exception)(.code)?["'\]>$]?\s?
            (:(?!\s?(null|none|false|""))|[\]>$]|\d+\s?([:(-]|$)|-\s|$)
        | <[\w.]{0,80}.?object\b
        | [\w.]{1,80}(error|exception)[:(]
        | traceback.\(most
        | (http.)?[45]\d\d.(bad|unauth|forbidden|not.found|too.many|internal|service|gateway|client|server)
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_MENTIONS_ERROR = re.compile(
    r"error(?!.: ?null)|exception|time.?out|timed.out|rate.?limit|quota|api.key|unauthori|unavailable|overloaded|failed"
    r"|went.wrong|try.again|fehler|erreur|échec|\berro\b|ошибк|错误|失败|超时|エラー|失敗|오류|실패"
)
_WORD = re.compile(r"[a-z0-9_-]+")
_PLAIN_ANSWER = re.compile(r"\W{0,3}(yes|no|true|false|\w|\d[\d.,]{0,20})\W{0,3}")
_KEY_LIKE = re.compile(r"(?=[\w-]*\d)[A-Za-z0-9_-]{20,}")
"""An error may quote the key that was refused."""
_LONGEST_ERROR = 400
_LONGEST_LABEL = 40
_USUAL_REPEATS_RANK = 6
_TIMES_THE_USUAL = 4
"""An answer stands out if it has this many times the prompts of the sixth commonest."""
_NEARLY_ALL = 0.8
_MOST_TEXTS = 100
_TEXTS_NAMED = 3
_SERIOUS_SHARE = 0.05
_NO_TEXT, _BLANK, _ERROR = range(3)
"""Stand in a column of hashes."""


@dataclass(frozen=True)
class SuspectAnswers:
    """By row.

    Attributes:
        rows: One of the two answers is suspect.
        counts_as_loss: No gate may rest on the row. The same fixed reply from both versions is a real tie.
        errors: The suspect answer looks like an error.
        notes: What was found, naming the texts.
    """

    rows: Mask
    counts_as_loss: Mask
    errors: Mask
    notes: list[str]

    @property
    def is_serious(self) -> bool:
        """Whether there are enough to change how the result should be read."""
        return bool(self.rows.mean() > _SERIOUS_SHARE)


def find_suspect_answers(items: Spool, allowed: Sequence[str] = ()) -> SuspectAnswers:
    """Look through a comparison's pairs. An answer that starts with one of `allowed` is meant as it is."""
    starts = tuple(text.strip().removesuffix("...").casefold() for text in allowed if text.strip())
    hashes = array("Q")
    for item in items:
        prompt = as_text(item.state.get("prompt"))
        hashes.append(hash64(f"{item.cluster} {prompt}".encode()))
        for side in SIDES:
            answer, reported = _answer(item, side), item.meta.get(REPORTED_ERROR + side)
            has_failed = answer and reported and _mentions_error(str(reported)[:_LONGEST_ERROR].casefold())
            hashes.append(_ERROR if has_failed else _answer_hash(answer, prompt, starts))
    prompts, old, new = np.frombuffer(hashes, np.uint64).reshape(-1, 3).T

    rows, errors, notes = old == _BLANK, (old == _ERROR) | (new == _ERROR), []
    if rows.mean() > _SERIOUS_SHARE:
        notes.append(
            f"{int(rows.sum()):,} of old's {len(old):,} answers are blank. "
            "No gate rests on them, so generate them again."
        )
    named = len(notes)
    for name, side, own, other in (("old", "_a", old, new), ("new", "_b", new, old)):
        for place, found in enumerate(_standing_out(own, prompts)):
            same = own == found
            text = as_text(_answer(items[int(same.argmax())], side)).strip()
            is_error = found == _ERROR or found % 2 == 1
            if not is_error and _is_a_label(text.casefold(), same, own, other):
                continue
            rows |= same
            errors |= same & is_error
            if place < _TEXTS_NAMED:
                shown = _KEY_LIKE.sub("...", text[:_LONGEST_ERROR])
                what = "look like errors, such as" if found == _ERROR else "are the same text,"
                notes.append(f"{int(same.sum()):,} of {name}'s {len(own):,} answers {what} {quoted(shown)}.")
    if len(notes) > named:
        notes[-1] += (
            " No gate rests on such answers: generate them again or, if they are real, "
            "give their first words to --allow-answer."
        )
    is_real_tie = (old == new) & (old != _BLANK) & ~errors
    return SuspectAnswers(rows, rows & ~is_real_tie, errors, notes)


def _answer(item: Item, side: str) -> Json:
    """Whole conversations rightly end alike, so one that is judged counts whole, unless it ends in an error."""
    if item.unjudgeable:
        return None
    last = item.state.get("response" + side)
    whole = item.state.get(CONVERSATION + side, item.state.get(CONVERSATION))
    return last if whole is None or _OPENS_AS_ERROR.match(as_text(last)) else whole


def _answer_hash(answer: Json, prompt: str, allowed_starts: tuple[str, ...]) -> int:
    """Odd if the answer mentions an error."""
    if answer is None:
        return _NO_TEXT
    text = as_text(answer).strip()
    if not text:
        return _BLANK
    if allowed_starts and text.casefold().startswith(allowed_starts):
        return _NO_TEXT
    if _OPENS_AS_ERROR.match(text):
        return _ERROR
    if len(text) - len(prompt) <= _LONGEST_ERROR:
        # One error comes with another prompt, request id or time on each row.
        rest = text.replace(prompt, "").casefold()
        if _mentions_error(rest):
            return hash64(_WORD.sub(lambda word: word[0] if word[0].isalpha() else "", rest).encode()) | 1
    return hash64(text.encode()) & ~1


def _mentions_error(text: str) -> bool:
    return len(text) <= _LONGEST_ERROR and _MENTIONS_ERROR.search(text) is not None


def _standing_out(answers: Ints, prompts: Ints) -> list[int]:
    """Error messages, then the answers that far more prompts get than is usual in this file."""
    has_text = answers > _ERROR
    _, one_for_each_prompt = np.unique(answers[has_text] ^ prompts[has_text], return_index=True)
    texts, counts = np.unique(answers[has_text][one_for_each_prompt], return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:_USUAL_REPEATS_RANK]
    usual = counts[commonest[-1]] if len(commonest) == _USUAL_REPEATS_RANK else 1
    stands_out = counts >= _TIMES_THE_USUAL * np.where(texts % 2 == 1, 1, usual)
    repeated = texts[stands_out][np.argsort(-counts[stands_out], kind="stable")][:_MOST_TEXTS].tolist()
    return [_ERROR, *repeated] if _ERROR in answers else repeated


def _is_a_label(text: str, same: Mask, answers: Ints, other_version: Ints) -> bool:
    """Whether the answer rightly repeats, as "Yes" or a class's name does."""
    if _PLAIN_ANSWER.fullmatch(text):
        return True
    _, counts = np.unique(answers[~same & (answers > _ERROR)], return_counts=True)
    others_repeat = len(counts) > 0 and counts[counts > 1].sum() >= _NEARLY_ALL * counts.sum()
    given_by_both = answers[same][0] in other_version
    if len(text) > _LONGEST_LABEL:
        is_reworded = np.unique(other_version[same], return_counts=True)[1].max() >= _NEARLY_ALL * same.sum()
        return bool(others_repeat and (given_by_both or is_reworded))
    return bool(others_repeat or (given_by_both and same.mean() < _NEARLY_ALL))
