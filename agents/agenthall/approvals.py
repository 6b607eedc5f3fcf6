"""Approvals: a person decides, and the skill learns the outcome."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import msgspec
from pydantic_core import to_jsonable_python

from agenthall.errors import ApprovalDenied, ApprovalExpired
from agenthall.journal import Kind, Status
from agenthall.questions import schema_of
from agenthall.turn import Turn
from agenthall.values import adapter_for, to_json
from agenthall.waits import Duration, seconds_in, wait_record

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Decision(Generic[T]):
    details: T  # as approved, with the approvers' edits
    decided_by: list[str]
    comment: str


@dataclass(frozen=True, slots=True)
class Policy:
    group: str | None
    quorum: int
    timeout: Duration | None
    escalate_to: str | None
    escalate_after: Duration | None
    editable: Sequence[str]
    confirm: bool

    def __post_init__(self) -> None:
        if self.quorum < 1:
            raise ValueError("An approval's quorum is at least 1.")
        if (self.escalate_to is None) != (self.escalate_after is None):
            raise ValueError("Give `escalate_to` and `escalate_after` together.")
        if self.confirm and (self.group or self.escalate_to or self.quorum > 1):
            raise ValueError("A confirmation goes to the requester alone, so it has no group or quorum.")


async def await_decision(turn: Turn, title: str, details: T, policy: Policy) -> Decision[T]:
    """The wait's value is `{"approved", "details", "decided_by", "comment"}`."""
    shown = to_jsonable_python(details)
    if unknown := [name for name in policy.editable if not isinstance(shown, dict) or name not in shown]:
        raise ValueError(f"`editable` names fields that the details do not have: {', '.join(unknown)}.")
    annotation: Any = type(details)
    request = {
        "title": title,
        "details": shown,
        "schema": schema_of(annotation) if policy.editable else None,
        "group": policy.group,
        "quorum": policy.quorum,
        "escalate_to": policy.escalate_to,
        "escalate_after": None if policy.escalate_after is None else seconds_in(policy.escalate_after),
        "editable": list(policy.editable),
        "confirm": policy.confirm,
    }
    identity = (title, details, policy.group, policy.quorum, policy.confirm)
    record = await turn.wait(wait_record(turn, Kind.APPROVAL, title, request, policy.timeout, identity=identity))
    if record.status == Status.EXPIRED or record.value is None:
        raise ApprovalExpired(f'Nobody decided "{title}" in time.')
    outcome = msgspec.json.decode(record.value)
    if not outcome["approved"]:
        raise ApprovalDenied(title, outcome["decided_by"], outcome["comment"])
    if policy.editable and outcome["details"] != shown:
        details = adapter_for(annotation).validate_json(to_json(outcome["details"]))
    return Decision(details, outcome["decided_by"], outcome["comment"])
