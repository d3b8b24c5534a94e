"""Lengths of time and deadlines, as people type them."""

import re
from datetime import datetime, time, timedelta

from jevjudge.core.errors import UsageError

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_DURATION = re.compile(r"(?:\d+(?:\.\d+)?[smhd])+")


def parse_duration(text: str) -> float:
    """Seconds in `90s`, `45m`, `1h30m` or `30d`."""
    compact = text.replace(" ", "").lower()
    if not _DURATION.fullmatch(compact):
        raise UsageError(f"{text!r} is not a length of time; write it like 90s, 45m, 6h or 30d")
    return sum(float(amount) * _SECONDS[unit] for amount, unit in re.findall(r"([\d.]+)(\w)", compact))


def parse_deadline(text: str, start: float) -> float:
    """The Unix time meant by a duration after `start`, the first such time of day after it, or an ISO time."""
    began = datetime.fromtimestamp(start)
    try:
        if clock := re.fullmatch(r"(\d\d?):(\d\d)", text):
            today = datetime.combine(began.date(), time(int(clock[1]), int(clock[2])))
            return (today if today > began else today + timedelta(days=1)).timestamp()
        return datetime.fromisoformat(text).timestamp() if "-" in text else start + parse_duration(text)
    except ValueError, UsageError:
        raise UsageError(f"--deadline {text!r}: write it like 6h, 07:00 or 2027-01-05T07:00") from None
