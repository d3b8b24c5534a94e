"""How long a provider's headers tell us to wait."""

import math
import re
import time
from collections import defaultdict
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import mktime_tz, parsedate_tz
from typing import NamedTuple

_LIMIT_HEADER = re.compile(r"(?:x-|anthropic-)?rate-?limit-(.*?)(limit|remaining|reset)(.*)")
"""As in x-ratelimit-reset-tokens, anthropic-ratelimit-tokens-reset and x-ratelimit-reset."""
_DURATION_PART = re.compile(r"(\d{1,12}(?:\.\d{1,12})?)(ms|[dhms])")
_DURATION = re.compile(f"(?:{_DURATION_PART.pattern})+")
_UNIT_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_FIRST_EPOCH_SECOND, _FIRST_EPOCH_MILLISECOND = 1e9, 1e12


class _Limit(NamedTuple):
    counts_tokens: bool
    size: float | None
    remaining: float | None
    resets_in: float

    @property
    def may_be_used_up(self) -> bool:
        """A request is also refused when some tokens remain, but fewer than it needs."""
        if self.remaining is None:
            return True
        return self.counts_tokens and (self.size is None or self.remaining < self.size / 2)


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a provider asks us to wait."""
    if (milliseconds := _number(headers.get("retry-after-ms", ""))) is not None:
        return milliseconds / 1000
    return seconds_until(headers.get("retry-after", ""))


def reopens_in(headers: Mapping[str, str]) -> float | None:
    """The seconds until every limit that has nothing left is reset. None if no limit says so."""
    if "0" not in headers.values():  # nearly every reply, so it must be quick
        return None
    return max((limit.resets_in for limit in _limits(headers) if limit.remaining == 0), default=None)


def refusal_ends_in(headers: Mapping[str, str]) -> float | None:
    """After a rate limit's refusal, the seconds until the limit that most likely caused it is reset."""
    return reopens_in(headers) or min(
        (limit.resets_in for limit in _limits(headers) if limit.may_be_used_up), default=None
    )


def seconds_until(text: str) -> float | None:
    """Reads seconds, `6m0s`, Unix time in seconds or milliseconds, RFC 3339 and HTTP dates."""
    if _DURATION.fullmatch(text):
        return sum(float(amount) * _UNIT_SECONDS[unit] for amount, unit in _DURATION_PART.findall(text))
    number = _number(text)
    if number is None:
        moment = _unix_time(text)
    elif number < _FIRST_EPOCH_SECOND:
        return number
    else:
        moment = number if number < _FIRST_EPOCH_MILLISECOND else number / 1000
    return None if moment is None else max(0.0, moment - time.time())


def _limits(headers: Mapping[str, str]) -> list[_Limit]:
    """The limits whose reset lies ahead."""
    by_name: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for header, value in headers.items():
        if parts := _LIMIT_HEADER.fullmatch(header.lower()):
            by_name[parts[1] + parts[3]][parts[2]] = value
    return [
        _Limit("token" in name, _number(told.get("limit", "")), _number(told.get("remaining", "")), wait)
        for name, told in by_name.items()
        if (wait := seconds_until(told.get("reset", "")))
    ]


def _unix_time(text: str) -> float | None:
    try:
        if date := parsedate_tz(text):
            return mktime_tz(date)
        moment = datetime.fromisoformat(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except ValueError, OverflowError:
        return None


def _number(text: str) -> float | None:
    try:
        value = float(text)
    except ValueError:
        return None
    return value if 0 <= value < math.inf else None
