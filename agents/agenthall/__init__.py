"""What agent authors import."""

from agenthall.agent import Agent
from agenthall.approvals import Decision
from agenthall.calling import CallResult
from agenthall.context import Context
from agenthall.errors import (
    ApprovalDenied,
    ApprovalExpired,
    CallFailed,
    Failed,
    NotApproved,
    OutcomeUnknown,
    QuestionExpired,
    Rejected,
    ReplayMismatch,
    StepFailed,
    UnstorableResult,
)
from agenthall.extensions import Extension
from agenthall.files import File, UnreadableFile
from agenthall.replies import Reply
from agenthall.wire import Artifact, Message, Part

__all__ = [
    "Agent",
    "ApprovalDenied",
    "ApprovalExpired",
    "Artifact",
    "CallFailed",
    "CallResult",
    "Context",
    "Decision",
    "Extension",
    "Failed",
    "File",
    "Message",
    "NotApproved",
    "OutcomeUnknown",
    "Part",
    "QuestionExpired",
    "Rejected",
    "ReplayMismatch",
    "Reply",
    "StepFailed",
    "UnreadableFile",
    "UnstorableResult",
]
