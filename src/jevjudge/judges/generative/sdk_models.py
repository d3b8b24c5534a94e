"""Builds pydantic-ai's model for a judge, at the judge's URL and with its key."""

import inspect
import os
from functools import partial
from typing import Any
from urllib.parse import parse_qsl

from pydantic_ai import exceptions
from pydantic_ai.models import Model, infer_model
from pydantic_ai.providers import Provider, infer_provider_class
from pydantic_ai.providers.gateway import gateway_provider

from jevjudge.core.errors import UsageError
from jevjudge.core.spec import JudgeSpec
from jevjudge.judges.endpoint import Endpoint

_URL_ARGUMENTS = ("base_url", "api_base", "azure_endpoint")
_OWN_HTTP_CLIENT = ("huggingface", "gateway/bedrock")


def build_model(spec: JudgeSpec, endpoint: Endpoint, http_client: Any) -> Model:
    try:
        model = infer_model(spec.name, partial(_provider, spec, endpoint, http_client))
    except (ValueError, TypeError, ImportError, exceptions.UserError) as error:
        raise UsageError(f"{spec.name}: {error}") from None
    if model.system == "bedrock":
        # boto3 ignores `max_retries`, and its own retries would be billed unseen.
        events = model.client.meta.events  # type: ignore[attr-defined]
        events.register_first("needs-retry.bedrock-runtime", lambda **_: False)
    return model


def _provider(spec: JudgeSpec, endpoint: Endpoint, http_client: Any, name: str) -> Provider[Any]:
    given: dict[str, Any] = {} if name in _OWN_HTTP_CLIENT else {"http_client": http_client}
    if name.startswith("gateway/"):
        upstream = name.removeprefix("gateway/")
        return gateway_provider(
            upstream, api_key=endpoint.key or None, base_url=endpoint.url or None, **given
        )
    provider = infer_provider_class(name)
    accepted = inspect.signature(provider.__init__).parameters
    if "http_client" not in accepted:
        given.clear()
    if endpoint.key:
        given["api_key"] = endpoint.key
    elif endpoint.url and not _signs_with_aws_credentials(name):
        # Left out, the SDK would look for a key of its own choosing.
        given["api_key"] = "no-key"
    if name == "bedrock" and "api_key" in given and endpoint.url.startswith("http:"):
        raise ValueError("boto3 sends an API key only to an https:// URL; give one, or set AWS credentials")
    url_argument = next((argument for argument in _URL_ARGUMENTS if argument in accepted), None)
    if url_argument == "azure_endpoint":
        given |= _azure_arguments(endpoint, spec.model)
    elif endpoint.url and url_argument:
        given[url_argument] = endpoint.url
    elif endpoint.url and not endpoint.is_default:
        raise ValueError("this provider takes no URL; use openai-compatible")
    return provider(**given)


def _signs_with_aws_credentials(name: str) -> bool:
    return name.startswith("bedrock") and any(map(os.environ.get, ("AWS_ACCESS_KEY_ID", "AWS_PROFILE")))


def _azure_arguments(endpoint: Endpoint, deployment: str) -> dict[str, str]:
    """Azure's v1 API, unless an API version is named. The portal shows URLs of all these forms."""
    url = endpoint.url or os.environ.get("AZURE_OPENAI_ENDPOINT", "").rstrip("/")
    if not url:
        raise ValueError("set its URL with --cheap-url / --strong-url or AZURE_OPENAI_ENDPOINT")
    url = url.removesuffix("/chat/completions").removesuffix("/responses")
    if url.endswith(("/v1", ".models.ai.azure.com")):
        return {"azure_endpoint": url}
    resource = url.removesuffix(f"/deployments/{deployment}").removesuffix("/openai")
    if "/deployments/" in resource:
        raise ValueError("its URL names another deployment; write azure:DEPLOYMENT")
    version = dict(parse_qsl(endpoint.query)).get("api-version") or os.environ.get("OPENAI_API_VERSION")
    if version:
        return {"azure_endpoint": resource, "api_version": version}
    return {"azure_endpoint": f"{resource}/openai/v1"}
