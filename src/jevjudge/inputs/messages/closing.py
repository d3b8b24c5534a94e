"""Whether a user's last message only ends the conversation, or still waits for an answer."""

import re

_LONGEST = 400
_END_MARK = re.compile(r"###(?:STOP|TRANSFER|OUT-OF-SCOPE)###|\bTERMINATE\b|<END>|\[END\]")
_CLAUSE_END = re.compile(r"[.!,;:\n。！，、—]| - ")  # noqa: RUF001
_WORD = re.compile(r"\w")
_FAREWELL = (
    r"thank|thx|ty\b|many thanks|cheers|(?:good ?)?bye|see you|take care|have an? |(?:i |much )?(?:really )?appreciate"
    r"|that(?:'s| is|'ll be| will be| was) (?:all|it|everything)|nothing else|all set|i'm (?:all set|good|done)"
    r"|gracias|adiós|merci|au revoir|danke|vielen dank|tschüss|grazie|obrigad|bedankt|спасибо|谢谢|再见"
    r"|ありがとう|감사합니다|धन्यवाद|شكرا"
)
_AGREEMENT = (
    r"(?:ok(?:ay)?|great|perfect|awesome|excellent|cool|nice|alright|got it|understood|sounds good)\b"
)
_SMALL_TALK = (
    r"(?:no|nope|oh|ah|well|you too|will do|i see|i understand)$|i(?:'ll| will) |you(?:'ve| have) been "
    r"|(?:that|this|it)(?:'s| is| was)? (?:very |really )?(?:help|work|great|perfect|fine|clear|answer|makes sense)"
    r"|for (?:your|the|all) "
)
_HAS_FAREWELL = re.compile(rf"(?<![a-z])(?:{_FAREWELL})")
_IS_PLEASANTRY = re.compile(rf"\W*+(?:(?:no|and|muchas|muito) )?(?:{_FAREWELL}|{_AGREEMENT}|{_SMALL_TALK})")
_ASKS = re.compile(
    r"[?？؟]|\b(?:please|but|also|instead|still|wrong|need|want|(?:can|could|would) you|go ahead|proceed|do it"  # noqa: RUF001
    r"|(?<!for )now|what|how|why|when|where)\b"
)


def is_goodbye(said: str, earlier_answer: str) -> bool:
    """ "OK" alone is a goodbye, unless it answers the assistant's question."""
    if _END_MARK.search(said) or not said.strip():
        return True
    text = said.lower().replace("’", "'")
    if len(text) > _LONGEST or _ASKS.search(text):
        return False
    clauses = [clause.strip() for clause in _CLAUSE_END.split(text) if _WORD.search(clause)]
    if not all(map(_IS_PLEASANTRY.match, clauses)):
        return False
    return bool(_HAS_FAREWELL.search(text)) or "?" not in earlier_answer
