"""The picklable description from which a judge is built."""

from dataclasses import dataclass
from typing import Any, Literal

type Tier = Literal["live", "flex", "batch"]


@dataclass(frozen=True)
class JudgeSpec:
    """`provider:model`, with what the user set for this judge. It names a key's variable, never a key."""

    provider: str
    model: str
    url: str | None = None
    key_env: str | None = None
    effort: str | None = None
    price: tuple[float, float] | None = None
    """Dollars for a million tokens in and out."""
    rate: float | None = None
    """Requests a second."""
    tier: Tier = "live"
    max_tokens: int = 4096
    explain: bool = False
    target: Any = None
    """The user's own judge, for provider `python`."""

    @property
    def name(self) -> str:
        return f"{self.provider}:{self.model}"
