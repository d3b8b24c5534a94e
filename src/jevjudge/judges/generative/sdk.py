"""Named providers, called through pydantic-ai. It is imported only when a call must be made."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from jevjudge.core.request import Request
from jevjudge.core.spec import JudgeSpec, Tier
from jevjudge.judges.base import Call, Failure, Reply
from jevjudge.judges.endpoint import ANTHROPIC, GOOGLE, GROQ, OPENAI, OPENROUTER, Endpoint, Service
from jevjudge.judges.generative.judge import GenerativeJudge
from jevjudge.judges.prices import price_of
from jevjudge.judges.proxies import proxy_for

if TYPE_CHECKING:
    from jevjudge.judges.generative.client import Client

_SERVICES = {
    "openai": OPENAI,
    "openai-chat": OPENAI,
    "anthropic": ANTHROPIC,
    "google": GOOGLE,
    "groq": GROQ,
    "openrouter": OPENROUTER,
    "litellm": Service(None, "LITELLM_BASE_URL", ("LITELLM_API_KEY",)),
    "vllm": Service(None, "VLLM_BASE_URL", ("VLLM_API_KEY",)),
    "ollama": Service(None, "OLLAMA_BASE_URL", ("OLLAMA_API_KEY",)),
}
_OWN_KEYS = {
    "azure": "AZURE_OPENAI_API_KEY",
    "azure-responses": "AZURE_OPENAI_API_KEY",
    "bedrock": "AWS_BEARER_TOKEN_BEDROCK",
    "bedrock-mantle": "AWS_BEARER_TOKEN_BEDROCK",
}
_SELLERS = {
    "openai-chat": "openai",
    "azure-responses": "azure",
    "openai-responses": "openai",
    "vllm": None,
    "ollama": None,
}
_TIERS: dict[str, tuple[Tier, ...]] = {
    "openai": ("live", "flex", "batch"),
    "openai-chat": ("live", "flex"),
    "anthropic": ("live", "batch"),
}
_FLEX_TIMEOUT = 900


def tiers_of(provider: str) -> tuple[Tier, ...]:
    return _TIERS.get(provider, ("live",))


def _unlisted_service(provider: str) -> Service:
    usual_key = re.sub(r"\W", "_", provider.upper()) + "_API_KEY"
    return Service(key_envs=(_OWN_KEYS[provider], usual_key) if provider in _OWN_KEYS else (usual_key,))


class SdkJudge(GenerativeJudge):
    def __init__(self, spec: JudgeSpec) -> None:
        service = _SERVICES.get(spec.provider) or _unlisted_service(spec.provider)
        super().__init__(spec, service, _SELLERS.get(spec.provider, spec.provider), spec.effort or "low")
        self._service = service
        self._is_listed = spec.provider in _SERVICES
        self.tiers = tiers_of(spec.provider)
        if spec.tier == "flex":
            self.timeout = _FLEX_TIMEOUT

    @cached_property
    def client(self) -> Client:
        from jevjudge.judges.generative.client import Client

        return Client(self.spec, self.endpoint, self.seller, self.dialect)

    @cached_property
    def identity(self) -> str:
        identity = self._located().identity
        # A ledger may hold replies under the plain identity that were made at another effort than was asked.
        return f"{identity} effort" if self._overrides_effort() else identity

    def check(self, requests: Sequence[Request] = ()) -> None:
        super().check(requests)
        if self.spec.effort:
            _ = self.client  # refuses an effort that the model lacks

    def check_access(self) -> None:
        if self._is_listed or self.endpoint.url:
            self.endpoint.check()
        if not self._is_listed:
            self.endpoint.check_key()
            proxy_for(self._located().origin)

    async def post(self, call: Call) -> Reply | Failure:
        return await self.client.ask(call.body)

    def likely_cost(self, call: Call) -> float | None:
        price = price_of(self.spec, self.seller, self.spec.tier)
        return price.cost(self.likely_tokens(call)) if price else None

    async def close(self) -> None:
        if client := vars(self).pop("client", None):
            await client.close()

    def _located(self) -> Endpoint:
        """Only pydantic-ai knows where a provider that is not listed here is."""
        if self._is_listed:
            return self.endpoint
        return Endpoint(self.spec, replace(self._service, url=self.client.model.base_url))

    def _overrides_effort(self) -> bool:
        """Whether the effort is one that pydantic-ai, left to itself, would drop or replace."""
        if self.spec.provider == "openrouter":
            return self.spec.effort in ("minimal", "xhigh")
        if self.spec.effort in (None, "none") or (self._is_listed and self.spec.provider != "litellm"):
            return False
        return not self.client.model.profile.get("supports_thinking")
