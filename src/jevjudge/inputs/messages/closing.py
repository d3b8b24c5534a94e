"""Whether a user's last message only ends the conversation, or still waits for an answer."""

import re

_LONGEST = 400
_END_MARK = re.compile(r"###(?:STOP|TRANSFER|OUT-OF-SCOPE)###|\bTERMINATE\b|<END>|\[END\]")
_CLAUSE_END = re.compile(r"[.!,;:\n。！，、—]| - | and (?!help|assist|support|patien|time|your)")  # noqa: RUF001
_WORD = re.compile(r"\w")
_FAREWELL = (
    r"(?:many )?thanks?(?: you)?|thx|ty\b|cheers|(?:good ?)?bye|see you|take care"
    r"|have an? (?:good|nice|great|wonderful|lovely).*|(?:i |much )?(?:really )?appreciate.*"
    r"|that(?:'s| is|'ll be| will be| was) (?:all|it|everything)|nothing else|(?:i'm )?all set|i'm (?:good|done)"
    r"|(?:muchas )?gracias|adiós|merci|au revoir|danke|vielen dank|tschüss|grazie|(?:muito )?obrigad|bedankt"
    r"|спасибо|谢谢|再见|ありがとう|감사합니다|धन्यवाद|شكرا"
)
_AGREEMENT = (
    r"ok(?:ay)?|great|perfect|awesome|excellent|cool|nice|alright|got it|understood|sounds good|i see"
    r"|i understand|no|nope|oh|ah|well|you too|will do"
)
_SMALL_TALK = (
    r"i(?:'ll| will) (?:try|do|give|check|wait|keep|look|let you|get back)|you(?:'ve| have) been "
    r"|(?:that|this|it)(?:'s| is| was)? (?:very |really )?(?:help|work|great|perfect|fine|clear|answer|makes sense)"
)
_HAS_FAREWELL = re.compile(rf"(?<![a-z])(?:{_FAREWELL})")
# A farewell may go on for two words, as in "thanks so much", and may say what it is for.
_PLEASANTRY = re.compile(
    rf"\W*+(?:(?:{_AGREEMENT})\b ?)*+(?:(?:{_FAREWELL})\S*(?: \S+){{0,2}}(?: for .*)?|(?:{_SMALL_TALK}).*)?\W*"
)
_ASKS = re.compile(
    r"[?？؟]|\b(?:please|but|also|instead|still|wrong|(?<!all i )need|want|(?:can|could|would) you"  # noqa: RUF001
    r"|go ahead|proceed|do it|(?<!for )now|what|how|why|when|where)\b"
)


def is_goodbye(said: str, earlier_answer: str) -> bool:
    """Mere agreement is a goodbye too, unless it answers the assistant's question."""
    if _END_MARK.search(said) or not said.strip():
        return True
    text = said.lower().replace("’", "'")
    if len(text) > _LONGEST or _ASKS.search(text):
        return False
    clauses = [clause.strip() for clause in _CLAUSE_END.split(text) if _WORD.search(clause)]
    if not all(map(_PLEASANTRY.fullmatch, clauses)):
        return False
    return bool(_HAS_FAREWELL.search(text)) or "?" not in earlier_answer
