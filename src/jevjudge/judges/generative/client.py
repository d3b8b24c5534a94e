"""Calls through pydantic-ai, live and in batches. Importing this module takes over a second."""

import importlib
import inspect
from collections.abc import Mapping
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

import orjson
from pydantic_ai import ModelRequest, ModelResponse, exceptions
from pydantic_ai.direct import model_request
from pydantic_ai.models import ModelRequestParameters, infer_model
from pydantic_ai.models.batch import Batch, BatchRequest, BatchResult
from pydantic_ai.output import OutputMode, OutputObjectDefinition
from pydantic_ai.providers import Provider, infer_provider_class
from pydantic_ai.providers.gateway import gateway_provider

from jevjudge.core.errors import UsageError
from jevjudge.core.spec import JudgeSpec
from jevjudge.judges.base import Failure, Reply
from jevjudge.judges.endpoint import Endpoint
from jevjudge.judges.failures import Fault, failure, http_failure, is_error
from jevjudge.judges.generative.prompt import REFUSED, TRUNCATED, kept_answer
from jevjudge.judges.generative.sdk_errors import FailureError, sdk_failure
from jevjudge.judges.hosted import json_object, priced_reply
from jevjudge.judges.prices import Usage, price_of
from jevjudge.judges.rate_limits import reopens_in

_NO_TIMEOUT = 24 * 3600
"""The engine cancels slow calls."""
_LEGACY_HTTPX = ("groq", "cohere")
_OWN_HTTP_CLIENT = ("huggingface",)
_FINISH_FAULTS = {"length": TRUNCATED, "content_filter": REFUSED}
_ANY_BODY = orjson.dumps(
    {
        "response_format": {"json_schema": {"schema": {"type": "object", "properties": {}}}},
        "messages": [{"content": "-"}, {"content": "-"}],
    }
)
"""Stands for a batch's requests, which a later process no longer has."""
_headers: ContextVar[dict[str, str]] = ContextVar("headers")
"""Takes the headers of the reply to the call in hand, which pydantic-ai does not pass on."""


class Client:
    def __init__(self, spec: JudgeSpec, endpoint: Endpoint, seller: str | None, effort: str | None) -> None:
        self._spec = spec
        self._endpoint = endpoint
        self._seller = seller
        library = importlib.import_module("httpx" if spec.provider in _LEGACY_HTTPX else "httpx2")
        try:
            self._http = library.AsyncClient(
                timeout=_NO_TIMEOUT,
                limits=library.Limits(),
                event_hooks={"request": [self._before_sending], "response": [self._on_response]},
            )
            self.model = infer_model(spec.name, self._provider)
        except (ValueError, TypeError, ImportError, exceptions.UserError) as error:
            raise UsageError(f"{spec.name}: {error}") from None
        takes_schema = self.model.profile.get("supports_json_schema_output")
        self._output_mode: OutputMode = "native" if takes_schema else "prompted"
        self._settings = _settings(spec, effort)
        self._live_settings = self._settings | {"timeout": _NO_TIMEOUT}
        if spec.tier == "flex":
            self._live_settings["openai_service_tier"] = "flex"
        elif seller == "openai" and endpoint.is_default:
            # Left out, it is the project's tier, which may cost more than was reserved.
            self._live_settings["openai_service_tier"] = "default"

    async def ask(self, body: bytes) -> Reply | Failure:
        request = self._request("", body)
        headers: dict[str, str] = {}
        _headers.set(headers)
        try:
            response = await model_request(
                self.model,
                request.messages,
                model_settings=self._live_settings,
                model_request_parameters=request.model_request_parameters,
                instrument=False,
            )
        except Exception as error:
            return self._failure(error, headers)
        tier = (response.provider_details or {}).get("service_tier") if self._seller == "openai" else None
        reply = self._reply(response, tier if tier in ("flex", "priority", "fast") else "live")
        if isinstance(reply, Failure):
            return reply
        reply.reopens_in = reopens_in(headers)
        if self._seller == "openrouter" and self._spec.price is None:
            # OpenRouter's price depends on the host that it picked.
            reply.cost = reply.cost if response.usage.cost is None else float(response.usage.cost)
        return reply

    async def submit(self, bodies: dict[str, bytes]) -> str | Failure:
        try:
            encoded = [await self.model.batch_encode(self._request(*named)) for named in bodies.items()]
            return (await self.model.batch_create(encoded)).id
        except Exception as error:
            found = self._failure(error)
            # After an internal error the batch may exist, and run, under an id that we never learn.
            found.maybe_billed |= getattr(error, "status_code", None) == 500
            return found

    async def collect(self, batch_id: str) -> dict[str, Reply | Failure] | Failure | None:
        try:
            batch = await self.model.batch_status(await self._handle(batch_id))
            if batch.status != "ended":
                return None
            results = await self.model.batch_results(batch)
        except Exception as error:
            return self._failure(error)
        return {result.custom_id: self._outcome(result) for result in results}

    async def cancel(self, batch_id: str) -> Failure | None:
        try:
            await self.model.batch_cancel(await self._handle(batch_id))
        except Exception as error:
            return self._failure(error)
        return None

    async def close(self) -> None:
        await self._http.aclose()

    def _provider(self, name: str) -> Provider[Any]:
        endpoint = self._endpoint
        if name.startswith("gateway/"):
            return gateway_provider(
                name.removeprefix("gateway/"), api_key=endpoint.key or None, base_url=endpoint.url or None
            )
        provider = infer_provider_class(name)
        accepted = inspect.signature(provider.__init__).parameters
        given: dict[str, Any] = {}
        if "http_client" in accepted and name not in _OWN_HTTP_CLIENT:
            given["http_client"] = self._http
        if endpoint.key or endpoint.url:
            given["api_key"] = endpoint.key or "no-key"
        if endpoint.url and "base_url" in accepted:
            given["base_url"] = endpoint.url
        elif endpoint.url and not endpoint.is_default:
            raise ValueError("this provider takes no URL; use openai-compatible")
        return provider(**given)

    def _request(self, call_id: str, body: bytes) -> BatchRequest:
        chat = orjson.loads(body)
        instructions, state = (message["content"] for message in chat["messages"])
        schema = OutputObjectDefinition(
            chat["response_format"]["json_schema"]["schema"], "verdict", strict=True
        )
        return BatchRequest(
            custom_id=call_id,
            messages=[ModelRequest.user_text_prompt(state, instructions=instructions)],
            model_settings=self._settings,
            model_request_parameters=ModelRequestParameters(
                output_mode=self._output_mode, output_object=schema
            ),
        )

    async def _handle(self, batch_id: str) -> Batch:
        return Batch(
            id=batch_id,
            model_name=self.model.model_name,
            provider_name=self.model.system,
            group=(await self.model.batch_encode(self._request("0", _ANY_BODY))).group,
            status="in_progress",
            created_at=datetime.now(UTC),
            request_count=0,
        )

    def _outcome(self, result: BatchResult) -> Reply | Failure:
        if result.status in ("expired", "canceled"):
            return failure(Fault.NOT_RUN, self._endpoint)
        try:
            response = self.model.batch_decode(result, self._request(result.custom_id, _ANY_BODY))
        except Exception as error:
            return self._failure(error)
        return self._reply(response, "batch")

    def _reply(self, response: ModelResponse, tier: str) -> Reply | Failure:
        if response.finish_reason == "error" and not response.text:
            return failure(Fault.SERVER, self._endpoint, 200)
        used = response.usage
        reasoning = getattr(used, "output_reasoning_tokens", None)
        usage = Usage(
            used.input_tokens, used.output_tokens, used.cache_read_tokens, used.cache_write_tokens, reasoning
        )
        return priced_reply(
            kept_answer(response.text, _FINISH_FAULTS.get(response.finish_reason or ""), self._spec.explain),
            response.model_name,
            usage if used.input_tokens else Usage(None, None),
            price_of(self._spec, self._seller, tier),
        )

    def _failure(self, error: Exception, headers: Mapping[str, str] | None = None) -> Failure:
        return sdk_failure(error, self._endpoint, headers or {})

    async def _before_sending(self, request: Any) -> None:
        if self._endpoint.query:
            request.url = request.url.copy_merge_params(self._endpoint.query)
        if self._seller != "openai":
            # OpenAI's SDK also carries other providers' calls, and adds these from the environment.
            for name in ("openai-organization", "openai-project"):
                request.headers.pop(name, None)

    async def _on_response(self, response: Any) -> None:
        """SDKs would follow a redirect, and take an error with status 200 for an answer."""
        _headers.get({}).update(response.headers)
        if response.request.method != "POST":
            return
        if response.is_redirect:
            raise FailureError(failure(Fault.REDIRECT, self._endpoint, response.status_code))
        if response.status_code == 200 and is_error(reply := json_object(await response.aread()) or {}):
            raise FailureError(http_failure(self._endpoint, 200, reply, response.headers))


def _settings(spec: JudgeSpec, effort: str | None) -> Any:
    settings: dict[str, Any] = {"max_tokens": spec.max_tokens, "max_retries": 0}
    if effort:
        settings["thinking"] = effort
    if effort and spec.effort and spec.provider in ("openai", "openai-chat", "vllm", "ollama"):
        # `thinking` is dropped for a model that pydantic-ai does not know.
        settings["openai_reasoning_effort"] = effort
    if spec.provider == "anthropic":
        settings["anthropic_cache_instructions"] = True
    if spec.provider == "openai":
        settings["openai_store"] = False
    return settings
