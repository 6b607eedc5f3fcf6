"""Tells a waiting parent what has become of its child."""

from datetime import timedelta

import msgspec

from agenthall.calling import Json, mark_of
from agenthall.journal import Status
from agenthall.values import to_json
from agenthall.wire import INTERRUPTED_STATES, TERMINAL_STATES, TaskState
from hall_tasks import lifecycle
from hall_tasks.delegation.models import Link
from hall_tasks.store.editing import Edit

# An agent that has been answered and still shows the very same status after this long is asking again.
_TIME_TO_MOVE_ON = timedelta(seconds=30)


def is_awaited(edit: Edit, link: Link) -> bool:
    parent = edit.tasks.get(str(link.parent_id))
    wait = edit.waits(parent).get(link.wait_key) if parent else None
    return wait is not None and wait.status == Status.OPEN


def tell_parent(edit: Edit, link: Link, task: Json) -> bool:
    """Only of an ending, a pause, or the end of a pause that the parent is showing to its caller."""
    parent, status = edit.tasks[str(link.parent_id)], task["status"]
    shown = msgspec.json.decode(edit.waits(parent)[link.wait_key].request or "{}")
    if "prompt" in shown:
        is_news = not _is_same_pause(status, shown)
    else:
        has_moved = mark_of(status) != link.seen or edit.now > link.changed_at + _TIME_TO_MOVE_ON
        is_news = has_moved and status["state"] in TERMINAL_STATES | INTERRUPTED_STATES
    if not is_news:
        return False
    task = {field: value for field, value in task.items() if field != "history"}
    return lifecycle.settle(edit, parent, link.wait_key, to_json({"task": task}))


def _is_same_pause(status: Json, shown: Json) -> bool:
    """By what it says, because some agents give their status a new time and id whenever it is read."""
    said = status.get("message") or shown["prompt"]
    return status["state"] == shown["state"] and all(
        said.get(f) == shown["prompt"].get(f) for f in ("parts", "metadata")
    )


def lost_task(link: Link, reason: str) -> Json:
    message = {"messageId": link.pk.hex, "role": "ROLE_AGENT", "parts": [{"text": reason}]}
    return {"id": link.child_id, "status": {"state": TaskState.FAILED, "message": message}}
