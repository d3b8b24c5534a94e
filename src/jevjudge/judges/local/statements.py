"""Cutting a response into statements short enough for an entailment model to check whole."""

import re

from jevjudge.core.item import Json
from jevjudge.core.text import as_text
from jevjudge.judges.local.evidence import windows
from jevjudge.judges.local.scorer import TooLongError
from jevjudge.judges.local.vocabulary import Vocabulary

MOST_STATEMENTS = 100
_STATEMENT_TOKENS = 64
_STATEMENT_CHARACTERS = 4096
"""Some characters make no token, so a count of tokens alone would let a run grow without end."""
_SENTENCE_TOKENS = 160
_QUESTION_TOKENS = 160
_SELF_CONTAINED_TOKENS = 8

# A sentence does not end at an initial, a short title or the number of a list item.
_SENTENCE = re.compile(
    r"\S.*?(?:(?<!\b[A-Z0-9])(?<!\b[A-Z][a-z])[.!?](?=\s+[^a-z\s])|[\u3002\uff01\uff1f]|$)", re.MULTILINE
)
_COURTESIES = (
    r"(?:hi|hello)(?: there)?",
    r"thank(?:s| you)(?: for [a-z' ]{1,30})?",
    r"(?:great|good) question",
    r"(?:sure, |of course, )?(?:i'm |i am )?(?:happy|glad) to help",
    r"(?:i'm |i am )?(?:so )?sorry (?:to hear|about|for) [a-z' ]{1,40}",
    r"(?:i )?hope (?:this|that) helps",
    r"have a \w+ day",
    r"(?:please )?(?:let (?:me|us) know|feel free to ask) if [a-z' ]{1,50}",
    r"(?:would you like me to|is there anything else|(?:how )?can i help)[a-z' ]{0,50}",
)
_COURTESY = re.compile(f"(?:{'|'.join(_COURTESIES)})[.!?]*", re.IGNORECASE)


def hypotheses(prompt: Json, response: str, vocabulary: Vocabulary) -> list[str]:
    """The response in runs of whole sentences, each put as an answer to the user's last question.

    A long response hides one false detail from the model, and a lone sentence loses what its
    pronouns refer to. Stock courtesies are left out, since no evidence backs them.
    """
    sentences = [sentence.strip() for sentence in _SENTENCE.findall(response)]
    sentences = [s for s in sentences if not _COURTESY.fullmatch(s.replace("’", "'"))] or [response]
    runs: list[str] = []
    for sentence in sentences:
        for part in windows(sentence, _SENTENCE_TOKENS, vocabulary):
            if runs and _is_short(f"{runs[-1]} {part}", vocabulary):
                part = f"{runs.pop()} {part}"
            runs.append(part)
        if len(runs) > MOST_STATEMENTS:
            raise TooLongError

    question = _last_question(prompt).strip()
    if len(vocabulary.spans(question)) > _QUESTION_TOKENS:
        if len(vocabulary.spans(response)) < _SELF_CONTAINED_TOKENS:
            raise TooLongError
        return runs
    return [f'The answer to "{question}" is: {run}' for run in runs] if question else runs


def _is_short(statement: str, vocabulary: Vocabulary) -> bool:
    return len(statement) <= _STATEMENT_CHARACTERS and len(vocabulary.spans(statement)) <= _STATEMENT_TOKENS


def _last_question(prompt: Json) -> str:
    for message in reversed(prompt) if isinstance(prompt, list) else ():
        if isinstance(message, dict) and message.get("role") == "user":
            return as_text(message.get("content"))
    return as_text(prompt)
