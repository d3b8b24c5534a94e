"""Calls through pydantic-ai, live and in batches. Importing this module takes over a second."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import orjson
from pydantic_ai import ModelRequest, ModelResponse
from pydantic_ai.direct import model_request
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.models.batch import Batch, BatchRequest, BatchResult
from pydantic_ai.output import OutputMode, OutputObjectDefinition

from jevjudge.core.spec import JudgeSpec
from jevjudge.judges.base import Failure, Reply
from jevjudge.judges.dialect import EXPLICIT_CACHE, Dialect
from jevjudge.judges.endpoint import Endpoint
from jevjudge.judges.failures import Fault, failure
from jevjudge.judges.generative.efforts import effort_settings
from jevjudge.judges.generative.prompt import OFF_SCHEMA, REFUSED, TRUNCATED, is_bad_output, kept_answer
from jevjudge.judges.generative.rubric_cache import RubricCache
from jevjudge.judges.generative.sdk_errors import sdk_failure
from jevjudge.judges.generative.sdk_http import NO_TIMEOUT, http_client, next_reply_headers
from jevjudge.judges.generative.sdk_models import build_model
from jevjudge.judges.hosted import priced_reply
from jevjudge.judges.prices import Usage, price_of
from jevjudge.judges.rate_limits import reopens_in

_FINISH_FAULTS = {"length": TRUNCATED, "content_filter": REFUSED}
_ANY_BODY = orjson.dumps(
    {
        "response_format": {"json_schema": {"schema": {"type": "object", "properties": {}}}},
        "messages": [{"content": "-"}, {"content": "-"}],
    }
)
"""Stands for a batch's requests, which a later process no longer has."""


class Client:
    def __init__(self, spec: JudgeSpec, endpoint: Endpoint, seller: str | None, dialect: Dialect) -> None:
        self._spec = spec
        self._endpoint = endpoint
        self._seller = seller
        self._dialect = dialect
        self._rubric_cache = RubricCache()
        self._http = http_client(spec.provider, endpoint, is_openai=seller == "openai")
        self.model = build_model(spec, endpoint, self._http)
        takes_schema = self.model.profile.get("supports_json_schema_output")
        self._output_mode: OutputMode = "native" if takes_schema else "prompted"
        self._settings: dict[str, Any] = {"max_tokens": spec.max_tokens}
        if "max_retries" not in self.model.unsupported_settings:
            self._settings["max_retries"] = 0
        self._settings |= effort_settings(self.model, spec)
        if spec.provider == "openai":
            self._settings["openai_store"] = False
        self._live_settings: dict[str, Any] = {}
        if "timeout" not in self.model.unsupported_settings:
            self._live_settings["timeout"] = NO_TIMEOUT
        if spec.tier == "flex":
            self._live_settings["openai_service_tier"] = "flex"
        elif seller == "openai" and endpoint.is_default:
            # Left out, it is the project's tier, which may cost more than was reserved.
            self._live_settings["openai_service_tier"] = "default"

    async def ask(self, body: bytes) -> Reply | Failure:
        request = self._request("", body)
        settings: Any = {**(request.model_settings or {}), **self._live_settings}
        headers = next_reply_headers()
        try:
            response = await model_request(
                self.model,
                request.messages,
                model_settings=settings,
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

    def _request(self, call_id: str, body: bytes) -> BatchRequest:
        chat = orjson.loads(body)
        instructions, state = (message["content"] for message in chat["messages"])
        schema = OutputObjectDefinition(
            chat["response_format"]["json_schema"]["schema"], "verdict", strict=True
        )
        return BatchRequest(
            custom_id=call_id,
            messages=[ModelRequest.user_text_prompt(state, instructions=instructions)],
            model_settings=self._settings_for(instructions),
            model_request_parameters=ModelRequestParameters(
                output_mode=self._output_mode, output_object=schema
            ),
        )

    def _settings_for(self, instructions: str) -> Any:
        """A provider's model ignores the settings of the others."""
        settings = dict(self._settings)
        if self._dialect.explicit_cache:
            settings["openai_prompt_cache_options"] = dict(EXPLICIT_CACHE)
        if self._rubric_cache.is_worth_writing(instructions):
            settings["anthropic_cache_instructions"] = True
            settings["openai_cache_instructions"] = self._dialect.explicit_cache
        return settings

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
        fault = _FINISH_FAULTS.get(response.finish_reason or "")
        if is_bad_output((response.provider_details or {}).get("finish_reason")):
            fault = OFF_SCHEMA
        elif response.finish_reason == "error" and not response.text:
            return failure(Fault.SERVER, self._endpoint, 200)
        used = response.usage
        reasoning = getattr(used, "output_reasoning_tokens", None)
        usage = Usage(
            used.input_tokens, used.output_tokens, used.cache_read_tokens, used.cache_write_tokens, reasoning
        )
        self._dialect.hear(response.model_name, usage)
        return priced_reply(
            kept_answer(response.text, fault, self._spec.explain),
            response.model_name,
            usage if used.input_tokens else Usage(None, None),
            price_of(self._spec, self._seller, tier),
        )

    def _failure(self, error: Exception, headers: Mapping[str, str] | None = None) -> Failure:
        return sdk_failure(error, self._endpoint, headers or {})
