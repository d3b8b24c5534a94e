"""From what pydantic-ai and the providers' SDKs raise to a failure."""

import ssl
from collections.abc import Iterator, Mapping

from pydantic_ai import exceptions

from jevjudge.judges.base import Failure
from jevjudge.judges.endpoint import Endpoint
from jevjudge.judges.failures import Fault, failure, http_failure

_FAULTS = {
    exceptions.ModelQuotaExceededError: Fault.QUOTA,
    exceptions.ModelAuthenticationError: Fault.KEY,
    exceptions.ModelNotFoundError: Fault.NOT_FOUND,
    exceptions.ModelContextWindowExceededError: Fault.TOO_LONG,
    exceptions.UserError: Fault.UNSUPPORTED,
}
_FAULTS_WITHOUT_STATUS = {
    exceptions.ModelRateLimitError: Fault.RATE_LIMIT,
    exceptions.ModelUnavailableError: Fault.SERVER,
    exceptions.ModelServerError: Fault.SERVER,
    exceptions.ModelEmptyResponseError: Fault.SERVER,
    exceptions.ModelConnectionError: Fault.LOST,
    exceptions.ModelRequestRejectedError: Fault.REJECTED,
}
_UNSENT = ("ConnectError", "ProxyError")
"""By name, since httpx and httpx2 each have their own."""


class FailureError(Exception):
    """Carries a failure out through an SDK."""

    def __init__(self, found: Failure) -> None:
        self.found = found


def sdk_failure(error: Exception, endpoint: Endpoint, headers: Mapping[str, str]) -> Failure:
    """Takes any error, since SDKs raise every type on a reply that they do not expect."""
    causes = list(_causes(error))
    for cause in reversed(causes):
        if isinstance(cause, FailureError):
            return cause.found
        if isinstance(cause, ssl.SSLCertVerificationError):
            return failure(Fault.CERTIFICATE, endpoint)
        if type(cause).__name__ in _UNSENT:
            return failure(Fault.NO_CONNECTION, endpoint)
    status, wait = getattr(error, "status_code", None), getattr(error, "retry_after", None)
    if getattr(error, "provider_error_code", None) == "token_limit_exceeded":
        return failure(Fault.QUEUE_FULL, endpoint)
    for kind, fault in _FAULTS.items():
        if isinstance(error, kind):
            return failure(fault, endpoint, status)
    if isinstance(status, int):
        found = http_failure(endpoint, status, getattr(error, "body", None), headers)
        found.retry_after = wait if found.retry_after is None else found.retry_after
        return found
    for kind, fault in _FAULTS_WITHOUT_STATUS.items():
        if isinstance(error, kind):
            return failure(fault, endpoint, retry_after=wait)
    return failure(Fault.UNREADABLE, endpoint)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__
