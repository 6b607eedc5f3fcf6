"""Tells a waiting parent what has become of its child."""

from agenthall.calling import Json, mark_of
from agenthall.journal import Status
from agenthall.values import to_json
from agenthall.wire import INTERRUPTED_STATES, TERMINAL_STATES, TaskState
from hall_tasks import lifecycle
from hall_tasks.delegation.models import Link
from hall_tasks.store.editing import Edit


def is_awaited(edit: Edit, link: Link) -> bool:
    parent = edit.tasks.get(str(link.parent_id))
    wait = edit.waits(parent).get(link.wait_key) if parent else None
    return wait is not None and wait.status == Status.OPEN


def tell_parent(edit: Edit, link: Link, task: Json) -> bool:
    """Only of an ending, a pause, or the end of a pause that the parent is showing to its caller."""
    parent, status = edit.tasks[str(link.parent_id)], task["status"]
    is_showing_a_pause = '"prompt":' in (edit.waits(parent)[link.wait_key].request or "")
    is_settled = status["state"] in TERMINAL_STATES | INTERRUPTED_STATES
    if mark_of(status) == link.seen or not (is_settled or is_showing_a_pause):
        return False
    task = {field: value for field, value in task.items() if field != "history"}
    return lifecycle.settle(edit, parent, link.wait_key, to_json({"task": task}))


def lost_task(link: Link, reason: str) -> Json:
    message = {"messageId": link.pk.hex, "role": "ROLE_AGENT", "parts": [{"text": reason}]}
    return {"id": link.child_id, "status": {"state": TaskState.FAILED, "message": message}}
