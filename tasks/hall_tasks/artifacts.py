"""Artifacts beyond the present ones of a task: earlier versions, and those of the tasks that a message refers to."""

from contextlib import suppress

from django_scopes import scope

from agenthall import wire
from hall_platform.audit.log import Actor
from hall_platform.tenants.access import Permission, require
from hall_tasks import bodies
from hall_tasks.calls import checked_id
from hall_tasks.errors import TaskNotFound
from hall_tasks.files.references import with_links
from hall_tasks.snapshots import Snapshot, Wanted, read_snapshots
from hall_tasks.store.models import Event, EventKind, Task
from hall_tasks.store.rows import TaskRow


def artifact_versions(actor: Actor, task: Task, artifact_id: str) -> list[wire.Artifact]:
    """Oldest first, so the last is the present one."""
    require(actor, task.tenant_id, Permission.VIEW)
    chunks_by_version: list[list[str]] = []
    with scope(tenant=task.tenant_id):
        events = Event.objects.filter(task=task, key=artifact_id, kind__in=[EventKind.ARTIFACT, EventKind.CHUNK])
        for kind, body in events.order_by("seq").values_list("kind", "body"):
            if kind == EventKind.ARTIFACT:
                chunks_by_version.append([])
            chunks_by_version[-1].append(body)
    texts = [bodies.joined_artifact(chunks) for chunks in chunks_by_version]
    # An artifact may be sent again, unchanged, only to mark its end.
    changed = [text for number, text in enumerate(texts) if not number or text != texts[number - 1]]
    return [wire.Artifact.model_validate_json(with_links(text, task.pk)) for text in changed]


def referenced_tasks(task: TaskRow, task_ids: list[str]) -> list[wire.Task]:
    """Those that the task's own caller has with this agent. Any other id is passed over, as a missing one is."""
    wanted = []
    for task_id in task_ids:
        with suppress(TaskNotFound):
            wanted.append(Wanted(checked_id(task_id), task.agent_id, task.caller_id, history=False))
    found = (each for each in read_snapshots(wanted) if isinstance(each, Snapshot))
    return [wire.Task.model_validate_json(snapshot.to_json()) for snapshot in found]
