"""Marks a link for the sweeper whenever its parent begins to wait or ends, and whenever its hosted child moves."""

from typing import Any

import msgspec
from django.db import transaction
from django.db.models.functions import Now
from django_scopes import scopes_disabled

from agenthall.journal import Record
from agenthall.wire import TERMINAL_STATES, TaskState
from hall_platform.duties import WAKE_GROUP
from hall_tasks import courier
from hall_tasks.delegation.models import Link
from hall_tasks.store.editing import Edit
from hall_tasks.store.models import EventKind
from hall_tasks.store.rows import TaskRow
from hall_tasks.waits import Prompt, WaitKind

AS_PARENT, AS_CHILD = "parent", "child"


class ChildWorks(WaitKind):
    def opened(self, edit: Edit, task: TaskRow, record: Record) -> None:
        request = _request_of(record)
        _mark({"pk": request["link"]}, wait_key=record.key, seen=request["seen"], changed_at=Now())

    def prompt(self, edit: Edit, task: TaskRow, record: Record) -> Prompt | None:
        request = _request_of(record)
        if "prompt" not in request:
            return None
        return Prompt(request["prompt"] | {"role": "ROLE_AGENT"}, TaskState(request["state"]))

    def for_history(self, message: dict[str, Any]) -> dict[str, Any]:
        """The child may be waiting for a credential, and a caller may paste it here."""
        return message | {"parts": [{"text": "(Not kept: the task was waiting for another agent.)"}], "metadata": {}}


class ChildAsks(ChildWorks):
    takes_answer = True


def parents_changed(edit: Edit, tasks: list[TaskRow]) -> None:
    if ended := [task.id for task in tasks if task.state in TERMINAL_STATES]:
        _mark({"parent__in": ended, "state__in": [*set(TaskState) - TERMINAL_STATES]}, changed_at=Now())


def children_changed(edit: Edit, tasks: list[TaskRow]) -> None:
    moved = {entry.task_id for entry in edit.entries if entry.kind == EventKind.STATUS}
    if ids := [task.id for task in tasks if task.id in moved]:
        _mark({"child_id__in": ids, "endpoint__isnull": True})


def update_link(link: Link, **fields: Any) -> None:
    with scopes_disabled():
        Link.objects.filter(pk=link.pk).update(**fields)


def _mark(which: dict[str, Any], **fields: Any) -> None:
    with scopes_disabled():
        if Link.objects.filter(**which).update(check_at=Now(), **fields):
            transaction.on_commit(lambda: courier.broadcast(WAKE_GROUP, {"type": "wake"}))


def _request_of(record: Record) -> dict[str, Any]:
    return msgspec.json.decode(record.request or "{}", type=dict[str, Any])
