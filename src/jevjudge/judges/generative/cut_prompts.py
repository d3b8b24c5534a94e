"""Whether a server cut a prompt. Ollama does so without a word, and reports only the tokens that it kept."""

import re

import orjson

from jevjudge.judges.hosted import BYTES_PER_TOKEN

_PIECE = re.compile(r"[\u3040-\ud7ff]{1,2}|[A-Za-z]{1,12}|[^\W\d]{1,6}|\d{1,3}|[^\w\s]{1,16}")
"""About the most that one token holds: two East Asian characters, a word, three digits, or some marks."""
_FEWEST_TOKENS_PER_PIECE = 0.7
_MOST_BYTES_PER_TOKEN = 6
_SMALLEST_WINDOW = 256


def was_cut(body: bytes, tokens: int) -> bool:
    """Whether `tokens` are too few for the messages of this chat completion."""
    if tokens < _SMALLEST_WINDOW:
        return False
    fills_window = _fills_window(tokens)
    if not fills_window and tokens * _MOST_BYTES_PER_TOKEN >= len(body):
        return False
    text = "\n".join(message["content"] for message in orjson.loads(body)["messages"])
    pieces, size = len(_PIECE.findall(text)), len(text.encode())
    if fills_window:
        return tokens < max(pieces, size / BYTES_PER_TOKEN)
    return tokens < min(pieces * _FEWEST_TOKENS_PER_PIECE, size / _MOST_BYTES_PER_TOKEN)


def _fills_window(tokens: int) -> bool:
    """Ollama keeps a whole window, or half of one and two or three tokens. Windows are mostly powers of two."""
    return tokens > 1000 and any((tokens - over).bit_count() == 1 for over in (-1, 0, 2, 3))
