"""What the earlier tasks of a conversation left behind."""

from django_scopes import scope

from agenthall.wire import MAX_PARTS, Message, Part, Role, Task, TaskState
from hall_tasks.snapshots import Snapshot, Wanted, read_snapshots
from hall_tasks.store import models
from hall_tasks.store.rows import TaskRow


def earlier_messages(task: TaskRow, limit: int) -> list[Message]:
    with scope(tenant=task.tenant_id):
        earlier = models.Task.objects.filter(conversation=task.conversation, id__lt=task.id).order_by("-id")
        ids = list(earlier.values_list("id", flat=True)[:limit])
    snapshots = read_snapshots([Wanted(str(task_id), task.agent_id, task.caller_id) for task_id in reversed(ids)])
    messages = [message for each in snapshots if isinstance(each, Snapshot) for message in _messages_of(each)]
    return messages[-limit:]


def earlier_record(task: TaskRow, name: str) -> str | None:
    with scope(tenant=task.tenant_id):
        earlier = models.Task.objects.filter(conversation=task.conversation, state=TaskState.COMPLETED)
        records = models.JournalRecord.objects.filter(task__in=earlier, name=name)
        return records.order_by("-task_id").values_list("value", flat=True).first()


def _messages_of(snapshot: Snapshot) -> list[Message]:
    task = Task.model_validate_json(snapshot.to_json())
    messages = list(task.history or ())
    for artifact in task.artifacts or ():
        # Streamed text comes back as one part.
        parts = [Part(text=artifact.text)] if artifact.text else []
        if parts := parts + [part for part in artifact.parts if part.text is None]:
            ids = {"message_id": artifact.artifact_id, "task_id": task.id, "context_id": task.context_id}
            messages.append(Message.model_validate({**ids, "role": Role.AGENT, "parts": parts[:MAX_PARTS]}))
    return messages
