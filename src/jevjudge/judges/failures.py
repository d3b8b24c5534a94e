"""What to do about each way in which a provider fails."""

import re
from collections.abc import Mapping
from enum import Enum
from typing import Any

from jevjudge.judges.base import Action, Failure
from jevjudge.judges.endpoint import Endpoint
from jevjudge.judges.rate_limits import refusal_ends_in, retry_after, seconds_until


class Fault(Enum):
    """Each value is the action, a phrase for the stored cause, and advice."""

    KEY = Action.STOP, "key refused", "Check {key}."
    QUOTA = Action.STOP, "no credit or quota", "Add credit or wait for the quota to renew."
    NOT_FOUND = Action.STOP, "unknown model or path", "Check the model's name and the URL."
    REDIRECT = Action.STOP, "redirect", "Redirects are not followed; give the final URL."
    CERTIFICATE = Action.STOP, "certificate not trusted", "Check the URL, or set SSL_CERT_FILE."
    UNSUPPORTED = Action.STOP, "settings not supported", "Check the model, its effort and its max tokens."
    TOO_LONG = Action.TOO_LONG, "too long", "The item and the reply's max tokens must fit the context."
    REJECTED = Action.REJECT, "request rejected", "`jevjudge check` shows the reason, if it is a setting."
    BLOCKED = (
        Action.REJECT,
        "blocked by moderation or a firewall",
        "If every item is, check {key}, the URL and any proxy.",
    )
    UNREADABLE = Action.REJECT, "unreadable reply", "Check that the URL is that of this provider's API."
    RATE_LIMIT = Action.THROTTLE, "rate limit", "Lower the rate or the concurrency."
    CREDIT_HELD = Action.THROTTLE, "credit held by calls in flight", "Add credit, or lower the concurrency."
    NO_CAPACITY = Action.THROTTLE, "no flex capacity", "Try later, or set --deadline."
    QUEUE_FULL = Action.THROTTLE, "batch queue full", "Wait for other batches, or use the flex tier."
    SERVER = Action.RETRY, "server error", "Try again later."
    NO_CONNECTION = Action.RETRY, "no connection", "Check the URL, the network and any proxy."
    LOST = Action.RETRY, "connection lost", "Check the network and any proxy."
    NOT_RUN = Action.RETRY, "batch ended first", "Run the same command again."


_BY_STATUS = {
    401: Fault.KEY,
    402: Fault.QUOTA,
    403: Fault.KEY,
    404: Fault.NOT_FOUND,
    405: Fault.NOT_FOUND,
    407: Fault.KEY,
    408: Fault.SERVER,
    410: Fault.NOT_FOUND,
    413: Fault.TOO_LONG,
    415: Fault.NOT_FOUND,
}
_BY_WORDS = {
    Fault.QUOTA: "insufficient_quota|billing_error|billing_hard_limit|credit balance|perday|per day",
    Fault.KEY: "authentication_error|permission_error|invalid_api_key|api_key_invalid|api key not valid",
    Fault.NOT_FOUND: "api_usage_error|model_not_found|unknown model|not a valid model",
    Fault.NO_CAPACITY: "resource_unavailable",
    Fault.RATE_LIMIT: "rate_limit",
    Fault.TOO_LONG: "max_tokens_exceeded|context.(length|size|window)|(prompt|input) is too long"
    "|maximum number of tokens",
}
_ABOUT_ACCESS = re.compile(r"\bkey\b|api_key|account|organization")
_ABOUT_CONTENT = re.compile(
    r"moderation|flagged|guardrail|content.(policy|filter|violat)|safety|request (was )?blocked|firewall"
)
_WORK_MAY_BE_DONE = (200, 502, 504, 524)
_ANSWER_FIELDS = ("answers", "choices", "output", "content", "candidates")
_KEY_LIKE = re.compile(r"(?<!\S)\S*://\S*|[\w*+/=-]{20,}")
_PARAMETER = re.compile(r"[a-z]{1,12}(_[a-z]{1,12})+")
_MOST_SAID = 300
_ERROR_CODE = re.compile(r"[a-z_.]{1,40}|[A-Z_]{1,40}")


def failure(
    fault: Fault,
    endpoint: Endpoint,
    status: int | None = None,
    *,
    code: str = "",
    said: str = "",
    retry_after: float | None = None,
) -> Failure:
    """`code` is the provider's name for the error. `said` is its message."""
    action, phrase, advice = fault.value
    cause = f"{phrase} (HTTP {status})" if status else phrase
    named = f", {code}" if _ERROR_CODE.fullmatch(code) and code != endpoint.key else ""
    advice = f"{endpoint.origin or 'The provider'}: {cause}{named}. {advice.format(key=endpoint.key_source)}"
    billed = fault in (Fault.LOST, Fault.UNREADABLE) or (
        fault is Fault.SERVER and status in _WORK_MAY_BE_DONE
    )
    said = _KEY_LIKE.sub(_hide, said.replace(endpoint.key or "\0", "..."))[:_MOST_SAID]
    return Failure(
        action, cause, advice, retry_after, billed, said if fault is Fault.REJECTED else "", status
    )


def _hide(found: re.Match[str]) -> str:
    return found[0] if _PARAMETER.fullmatch(found[0]) else "..."


def http_failure(endpoint: Endpoint, status: int, body: Any, headers: Mapping[str, str]) -> Failure:
    """The failure in an error reply. Gateways also send these with status 200.

    `body` is its JSON, or its bytes if it has none.
    """
    if status == 403 and isinstance(body, bytes | bytearray) and body.lstrip().startswith(b"<"):
        # Providers refuse a key in JSON. A page comes from a firewall, which judges each request by its text.
        return failure(Fault.BLOCKED, endpoint, status)
    error = body.get("error") or body.get("detail") or body if isinstance(body, dict) else {}
    error = error if isinstance(error, dict) else {"message": error}
    code = error.get("code")
    meant = code if status == 200 and isinstance(code, int) and 400 <= code < 600 else status
    names = [v for key in ("error_type", "code", "type", "status") if isinstance(v := error.get(key), str)]
    message, details = error.get("message"), str(error.get("details", ""))
    words = " ".join([*names, message[:500] if isinstance(message, str) else "", details]).lower()
    match error:
        case {"metadata": {"reason": str(reason)}}:
            words += f" {reason}"
        case {"metadata": {"flagged_input": _}}:
            words += " flagged"
    fault = _classify(meant, words)
    found = failure(
        fault,
        endpoint,
        status,
        code=names[0] if names else "",
        said=message[:2000] if isinstance(message, str) else "",
    )
    found.retry_after, found.wait_is_reset = _wait(fault, error, headers)
    return found


def is_error(reply: dict[str, Any]) -> bool:
    """Whether a reply with status 200 holds an error in place of an answer."""
    return bool(reply.get("error") or reply.get("detail")) and not any(map(reply.get, _ANSWER_FIELDS))


def _classify(status: int, words: str) -> Fault:
    if status == 402 and re.search("in.flight", words):
        return Fault.CREDIT_HELD
    if status == 403 and _ABOUT_CONTENT.search(words) and not _ABOUT_ACCESS.search(words):
        return Fault.BLOCKED
    if status in _BY_STATUS:
        return _BY_STATUS[status]
    if 300 <= status < 400:
        return Fault.REDIRECT
    if status >= 500:
        return Fault.SERVER
    named = next((fault for fault, pattern in _BY_WORDS.items() if re.search(pattern, words)), None)
    if status == 429:
        # A request larger than a whole minute's allowance of tokens will never pass.
        named = Fault.TOO_LONG if "request too large" in words else named
        return named if named in (Fault.QUOTA, Fault.NO_CAPACITY, Fault.TOO_LONG) else Fault.RATE_LIMIT
    return named or (Fault.REJECTED if status >= 400 else Fault.SERVER)


def _wait(fault: Fault, error: dict[str, Any], headers: Mapping[str, str]) -> tuple[float | None, bool]:
    """The seconds to wait, and whether that is only the limit's reset, before which room may open."""
    match error:
        case {"metadata": {"headers": dict(quoted)}}:  # OpenRouter's
            headers = {name.lower(): str(value) for name, value in (*quoted.items(), *headers.items())}
    if (asked := retry_after(headers)) is not None:
        return asked, False
    if delay := re.search(r"'retryDelay': '([\d.]+s)'", str(error.get("details"))):  # Google's
        return seconds_until(delay[1]), False
    reset = refusal_ends_in(headers) if fault is Fault.RATE_LIMIT else None
    return reset, reset is not None
