"""Named providers, called through pydantic-ai. It is imported only when a call must be made."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from jevjudge.core.errors import UsageError
from jevjudge.core.request import Request
from jevjudge.core.spec import JudgeSpec, Tier
from jevjudge.judges.base import Call, Failure, Reply
from jevjudge.judges.endpoint import GOOGLE, OPENAI, Endpoint, Service
from jevjudge.judges.generative.judge import GenerativeJudge
from jevjudge.judges.prices import price_of

if TYPE_CHECKING:
    from jevjudge.judges.generative.client import Client

_SERVICES = {
    "openai": OPENAI,
    "openai-chat": OPENAI,
    "anthropic": Service("https://api.anthropic.com", "ANTHROPIC_BASE_URL", ("ANTHROPIC_API_KEY",)),
    "google": GOOGLE,
    "groq": Service("https://api.groq.com", "GROQ_BASE_URL", ("GROQ_API_KEY",)),
    "openrouter": Service("https://openrouter.ai/api/v1", None, ("OPENROUTER_API_KEY",)),
    "vllm": Service(None, "VLLM_BASE_URL", ("VLLM_API_KEY",)),
    "ollama": Service(None, "OLLAMA_BASE_URL", ("OLLAMA_API_KEY",)),
}
_SELLERS = {"openai-chat": "openai", "openai-responses": "openai", "vllm": None, "ollama": None}
_TIERS: dict[str, tuple[Tier, ...]] = {
    "openai": ("live", "flex", "batch"),
    "openai-chat": ("live", "flex"),
    "anthropic": ("live", "batch"),
}
_EFFORTS = ("none", "minimal", "low", "medium", "high", "xhigh")
_FLEX_TIMEOUT = 900


def tiers_of(provider: str) -> tuple[Tier, ...]:
    return _TIERS.get(provider, ("live",))


class SdkJudge(GenerativeJudge):
    def __init__(self, spec: JudgeSpec) -> None:
        usual_key = re.sub(r"\W", "_", spec.provider.upper()) + "_API_KEY"
        service = _SERVICES.get(spec.provider) or Service(key_envs=(usual_key,))
        super().__init__(spec, service, _SELLERS.get(spec.provider, spec.provider), spec.effort or "low")
        self._is_listed = spec.provider in _SERVICES
        self.tiers = tiers_of(spec.provider)
        if spec.tier == "flex":
            self.timeout = _FLEX_TIMEOUT

    @cached_property
    def client(self) -> Client:
        from jevjudge.judges.generative.client import Client

        return Client(self.spec, self.endpoint, self.seller, self.effort)

    @cached_property
    def identity(self) -> str:
        """Only pydantic-ai knows where a provider that is not listed here is."""
        if self._is_listed:
            return self.endpoint.identity
        return Endpoint(self.spec, Service(self.client.model.base_url)).identity

    def check(self, requests: Sequence[Request] = ()) -> None:
        super().check(requests)
        if self.effort and self.effort not in _EFFORTS:
            raise UsageError(f"{self.spec.name}: the effort must be one of {', '.join(_EFFORTS)}")

    def check_access(self) -> None:
        if self._is_listed or self.endpoint.url:
            self.endpoint.check()
        if not self._is_listed:
            self.endpoint.check_key()
            _ = self.client

    async def attempt(self, call: Call) -> Reply | Failure:
        return await self.client.ask(call.body)

    def likely_cost(self, call: Call) -> float | None:
        price = price_of(self.spec, self.seller, self.spec.tier)
        return price.cost(self.likely_tokens(call)) if price else None

    async def close(self) -> None:
        if client := vars(self).pop("client", None):
            await client.close()
