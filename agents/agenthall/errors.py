"""Exceptions that skills raise or catch. Only the text of `Failed` and `Rejected` ever reaches a caller."""

import asyncio
from collections.abc import Sequence


class Failed(Exception):
    """Ends the task as failed, with this text as the reason."""


class Rejected(Exception):
    """Ends the task as rejected, with this text as the reason."""


class NotApproved(Rejected):
    pass


class ApprovalDenied(NotApproved):
    def __init__(self, title: str, decided_by: Sequence[str], comment: str) -> None:
        super().__init__(f'"{title}" was denied' + (f": {comment}" if comment else "."))
        self.decided_by = list(decided_by)
        self.comment = comment


class ApprovalExpired(NotApproved):
    pass


class QuestionExpired(Failed):
    pass


class OutcomeUnknown(Failed):
    """An at-most-once step was cut off, so it may or may not have taken effect."""


class CallFailed(Failed):
    """`state` is how the other agent's task ended, or "refused" if it could not be called."""

    def __init__(self, message: str, state: str = "refused") -> None:
        super().__init__(message)
        self.state = state


class ReplayMismatch(Exception):
    """The skill did not repeat what its journal holds."""


class UnstorableResult(Exception):
    """A step ran, but what it returned cannot be recorded."""


class StepFailed(Exception):
    """Stands in for a recorded exception whose class is gone."""


class TurnOver(asyncio.CancelledError):
    """The task paused, ended or moved to another worker. Not an `Exception`, so that skills do not swallow it."""
