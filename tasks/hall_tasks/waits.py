"""What each kind of wait means to the platform."""

import functools
from dataclasses import dataclass
from typing import Any

import msgspec
from django.utils.module_loading import import_string

from agenthall.journal import Kind, Record
from agenthall.wire import TaskState
from hall_tasks.store.editing import Edit
from hall_tasks.store.rows import TaskRow

# A paused task shows its caller the prompt of the first kind that has one.
WAIT_KINDS: dict[str, str] = {
    Kind.QUESTION: "hall_tasks.waits.Question",
    Kind.RELAY: "hall_tasks.delegation.links.ChildAsks",
    Kind.CREDENTIAL: "hall_tasks.credentials.waits.CredentialNeeded",
    Kind.APPROVAL: "hall_tasks.approvals.waits.PeopleDecide",
    Kind.FORM: "hall_tasks.approvals.waits.PeopleDecide",
    Kind.CHILD: "hall_tasks.delegation.links.ChildWorks",
    Kind.TIMER: "hall_tasks.waits.WaitKind",
}


@dataclass(frozen=True, slots=True)
class Prompt:
    message: dict[str, Any]  # a Message's `messageId`, `parts` and any further fields
    state: TaskState = TaskState.INPUT_REQUIRED


class WaitKind:
    """Its methods run under the task's lock, in the transaction that makes the change."""

    takes_answer = False  # whether the caller's next message settles it

    def opened(self, edit: Edit, task: TaskRow, record: Record) -> None:
        """The skill began to wait."""

    def closed(self, edit: Edit, task: TaskRow, record: Record) -> None:
        """It expired or was withdrawn, as `record.status` says. A task that ends withdraws its waits."""

    def prompt(self, edit: Edit, task: TaskRow, record: Record) -> Prompt | None:
        """What the caller sees while the task is paused on it. With None, the task goes on showing as working."""
        return None

    def for_history(self, message: dict[str, Any]) -> dict[str, Any]:
        """What is kept of a caller's message that comes during the wait, and is not its answer."""
        return message


class Question(WaitKind):
    takes_answer = True

    def prompt(self, edit: Edit, task: TaskRow, record: Record) -> Prompt:
        assert record.request
        message = msgspec.json.decode(record.request)
        return Prompt(message, TaskState(message.pop("state", TaskState.INPUT_REQUIRED)))


@functools.cache
def wait_kind(name: str) -> WaitKind:
    kind: WaitKind = import_string(WAIT_KINDS[name])()
    return kind
