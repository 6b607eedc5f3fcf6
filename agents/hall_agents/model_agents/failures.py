"""What a failed model call means: whether to try again, and what the caller may be told."""

from pydantic_ai import exceptions

from agenthall import Failed
from hall_platform.outbound.guard import OutboundError, Refused

_PASSING_STATUSES = (408, 409, 425, 429)
_LASTING: dict[type[Exception], str] = {
    exceptions.ModelAuthenticationError: "The model's provider did not accept the agent's key",
    exceptions.ModelNotFoundError: "The model's provider has no such model at that address",
    exceptions.ModelQuotaExceededError: "The account at the model's provider is out of credit",
    exceptions.ModelContextWindowExceededError: "The conversation is too long for the model",
    exceptions.ContentFilterError: "The model declined to answer",
    exceptions.ModelRequestRejectedError: "The model's provider refused the request",
    exceptions.UserError: "The model cannot do what the agent asks of it",
}


class ModelUnavailable(Failed):
    """Another try may well work."""

    def __init__(self, reason: str = "The model's reply was cut off or unreadable.", retry_after: float = 0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after
        self.tokens = 0  # that the failed try used


class ProviderSaid(Exception):
    """The provider's own words, for the traceback that the tenant's developers see."""


def explain(error: Exception, key: str) -> Failed:
    """Raise the result outside the `except` block: providers quote keys, so the original must not be chained to it."""
    failure = _classify(error)
    detail = f"{type(error).__name__}: {error}"
    failure.__cause__ = ProviderSaid((detail.replace(key, "[the key]") if key else detail)[:2000])
    return failure


def _classify(error: Exception) -> Failed:
    cause: BaseException | None = error
    while cause and not isinstance(cause, OutboundError):
        cause = cause.__cause__
    if cause:
        return (Failed if isinstance(cause, Refused) else ModelUnavailable)(f"The model cannot be reached. {cause}")
    status = getattr(error, "status_code", 0)
    code = f" (HTTP {status})" if status else ""
    for kind, reason in _LASTING.items():
        if isinstance(error, kind):
            return Failed(f"{reason}{code}.")
    if status in _PASSING_STATUSES or status >= 500:
        return ModelUnavailable(f"The model is busy or down{code}.", getattr(error, "retry_after", None) or 0)
    return Failed(f"The model's provider refused the request{code}.") if status >= 300 else ModelUnavailable()
