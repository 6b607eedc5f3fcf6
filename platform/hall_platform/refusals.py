"""Reasons to turn a request away that are not particular to A2A. Each binding has its own way to say them."""


class Refusal(Exception):
    """Its text is for the caller."""


class Unauthenticated(Refusal):
    def __init__(self, message: str, *, challenge: str) -> None:
        super().__init__(message)
        self.challenge = challenge


class Forbidden(Refusal):
    pass


class Retryable(Refusal):
    def __init__(self, message: str, *, retry_after: int = 1) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class OverQuota(Retryable):
    pass


class Unavailable(Retryable):
    pass
