"""Dollars from tokens. A price is looked up once, and an unknown price is None."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Any, NamedTuple

from jevjudge.core.spec import JudgeSpec

_MILLION = 1e6
_JEV = re.compile(r"jev-(1\.1[346]\.0|latest|preview)")
_JEV_PRICE = (0.042, 0.0)
"""Loading genai-prices takes half a second, more than a small Jev run. A test keeps the two equal."""

_CONTEXTS = {"batch": {"processing": "batch"}, "live": None}
SLOW_TIER_DISCOUNT = 0.5
_SLOW_TIERS = ("flex", "batch")
_CACHE_WRITE_PREMIUM = 1.25
"""Over the input price, at OpenAI, Anthropic and those who resell them."""


class Usage(NamedTuple):
    """Tokens as reported. `input` includes those read from and written to a cache; `output`, reasoning."""

    input: int | None
    output: int | None
    cached: int | None = None
    cache_written: int | None = None
    reasoning: int | None = None


def count(holder: Any, *path: str) -> int | None:
    """The token count at `path` in a provider's JSON, if a sound one is there."""
    for key in path:
        holder = holder.get(key) if isinstance(holder, dict) else None
    return holder if type(holder) is int and 0 <= holder < 2**40 else None


@dataclass(frozen=True, slots=True)
class Rates:
    """Dollars for one token of each kind, and for the request itself."""

    input: float
    output: float
    cached: float
    cache_written: float
    reasoning: float
    request: float = 0.0


@dataclass(frozen=True, slots=True)
class Price:
    bands: tuple[tuple[int, Rates], ...]
    """Rates for prompts of more than so many tokens, longest first. The last band starts at -1."""

    @classmethod
    def flat(cls, per_million: tuple[float, float], share: float = 1.0, write_premium: float = 1.0) -> Price:
        given, made = (dollars * share / _MILLION for dollars in per_million)
        return cls(((-1, Rates(given, made, given, given * write_premium, made)),))

    def cost(self, usage: Usage) -> float | None:
        given, made, cached, written, reasoning = usage
        rates = self.bands[-1][1] if len(self.bands) == 1 else self._rates(given or 0)
        if (not given and rates.input) or (made is None and rates.output):
            return None
        given, made = given or 0, made or 0
        cached = min(cached or 0, given)
        written = min(written or 0, given - cached)
        reasoning = min(reasoning or 0, made)
        return (
            rates.request
            + (given - cached - written) * rates.input
            + cached * rates.cached
            + written * rates.cache_written
            + (made - reasoning) * rates.output
            + reasoning * rates.reasoning
        )

    def ceiling(self, input_tokens: int, output_tokens: int) -> float:
        """The most that up to so many tokens can cost."""
        return max(
            rates.request
            + input_tokens * max(rates.input, rates.cached, rates.cache_written)
            + output_tokens * max(rates.output, rates.reasoning)
            for start, rates in self.bands
            if input_tokens > start
        )

    def _rates(self, input_tokens: int) -> Rates:
        return next(rates for start, rates in self.bands if input_tokens > start)


def price_of(spec: JudgeSpec, seller: str | None, tier: str = "live") -> Price | None:
    """The user's price, else the list price of `seller`, a provider's id in genai-prices."""
    if spec.price is not None:
        share = SLOW_TIER_DISCOUNT if tier in _SLOW_TIERS else 1.0
        return Price.flat(spec.price, share, 1.0 if seller == "typesafe" else _CACHE_WRITE_PREMIUM)
    if seller == "typesafe" and _JEV.fullmatch(spec.model):
        return Price.flat(_JEV_PRICE)
    if seller is None or (seller == "typesafe" and "jev" not in spec.model):
        return None
    return list_price(seller, spec.model, tier)


@cache
def list_price(seller: str, model: str, tier: str = "live") -> Price | None:
    """Today's price in genai-prices. One that changes with the hour is taken at its dearest."""
    from genai_prices import Usage as Tokens
    from genai_prices import calc_price

    now = datetime.now(UTC)
    try:
        quotes = [
            calc_price(
                Tokens(input_tokens=1000, output_tokens=1000),
                model,
                provider_id=seller,
                genai_request_timestamp=now.replace(hour=hour),
                price_context=_CONTEXTS.get(tier, {"service_tier": tier}),
            )
            for hour in range(24)
        ]
    except LookupError:
        return None
    listed = vars(max(quotes, key=lambda quote: quote.total_price).model_price)
    if listed.get("input_mtok") is None and not model.endswith(":free"):
        return None
    starts = {band.start for price in listed.values() for band in getattr(price, "tiers", ())}
    return Price(
        tuple((start, _listed_rates(listed, start)) for start in sorted({-1, *starts}, reverse=True))
    )


def _listed_rates(listed: dict[str, Any], start: int) -> Rates:
    def rate(name: str, otherwise: float = 0.0, per: float = _MILLION) -> float:
        price = listed.get(name)
        if hasattr(price, "tiers"):
            price = [price.base, *(band.price for band in price.tiers if band.start <= start)][-1]  # type: ignore[union-attr]
        return otherwise if price is None else float(price) / per

    given, made = rate("input_mtok"), rate("output_mtok")
    return Rates(
        given,
        made,
        rate("cache_read_mtok", given),
        rate("cache_write_mtok", given),
        rate("output_reasoning_mtok", made),
        rate("requests_kcount", per=1000),
    )
