"""Which of a URL's parameters choose what answers, and which only open the door."""

import hashlib
import re
from urllib.parse import parse_qsl, urlencode

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SECRET_WORD = re.compile(
    r"[a-z]*(key|token|secret|password|signature)|[ox]?auth(n|z|orization|entication|code)?"
    r"|pass(wd|code|phrase)?|pwd?|pin|sig|cred(ential)?s?|jwt|bearer|hmac|session|ticket|access"
)
_SECRET_NAMES = {"code", "k"}
_CHOOSING_WORD = re.compile(
    "deployment|model|engine|version|revision|variant|adapter|endpoint|route|routing|backend|upstream|target"
    "|region|project|tenant|workspace|id|name"
)
_RANDOM_RUN = re.compile(r"[A-Za-z0-9]{20,}")
_KEY_PREFIXES = ("sk-", "sk_", "gsk_", "hf_", "AIza", "eyJ")
_SIGNATURE = re.compile(r"sig|.*signature")
_PART_OF_SIGNATURE = re.compile(r"x-(amz|goog)-.*|s[teprv]|spr|sk[a-z]{1,3}|exp(ires)?|nonce|ts|timestamp")
"""What a signed URL renews along with its signature."""


def query_digest(query: str, key: str) -> str:
    """A hash of the parameters that are no secret, in any order. Empty if there are none."""
    parameters = parse_qsl(query, keep_blank_values=True)
    if any(_SIGNATURE.fullmatch(name.lower()) for name, _ in parameters):
        parameters = [
            (name, value) for name, value in parameters if not _PART_OF_SIGNATURE.fullmatch(name.lower())
        ]
    public = [(name, value) for name, value in parameters if not _is_secret(name, value, key)]
    public.sort(key=lambda parameter: parameter[0])
    return hashlib.sha256(urlencode(public).encode()).hexdigest()[:16] if public else ""


def _is_secret(name: str, value: str, key: str) -> bool:
    """The name decides, unless it says both things (`model_key`) or neither. Then the value's look does."""
    words = [word.lower() for word in _WORD.findall(name)]
    opens = name.lower() in _SECRET_NAMES or any(map(_SECRET_WORD.fullmatch, words))
    chooses = any(map(_CHOOSING_WORD.fullmatch, words))
    if opens != chooses:
        return opens
    text = value or name
    return text == key or text.startswith(_KEY_PREFIXES) or not all(map(_is_word, _RANDOM_RUN.findall(text)))


def _is_word(run: str) -> bool:
    return run.isalpha() and run.islower()
