"""Answers that reach the caller as a bare Message. Behind each is a task, whose one artifact is the answer."""

from dataclasses import dataclass
from typing import Any

from agenthall.journal import Chunk
from agenthall.parts import encode_parts
from agenthall.turn import Turn


@dataclass(frozen=True, slots=True)
class Reply:
    """Return it from a skill that is annotated with it. The content is text, data, bytes, a `Part` or a list of parts.

    A caller who has already been shown the task, by progress, an artifact or a question, gets it as an artifact.
    """

    content: object
    metadata: dict[str, Any] | None = None

    def send(self, turn: Turn) -> None:
        turn.branch()
        about = {"name": "reply"} | ({"metadata": self.metadata} if self.metadata else {})
        turn.host.write(Chunk(reply_id(turn.assignment.task_id), about, encode_parts(self.content), False, True))


def reply_id(task_id: str) -> str:
    """The id of the artifact, and of the Message."""
    return f"{task_id}-reply"
