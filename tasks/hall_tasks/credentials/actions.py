"""Supplying a credential to a task that waits for one."""

from uuid import UUID

from django.core.exceptions import ValidationError
from django.http import Http404
from django.views.decorators.debug import sensitive_variables
from django_scopes import scope, scopes_disabled

from agenthall.journal import Kind
from hall_platform.audit.log import record
from hall_platform.callers.models import Caller, CallerKind
from hall_platform.people.models import User
from hall_platform.tenants.access import Permission, require
from hall_tasks import lifecycle
from hall_tasks.credentials.models import Credential
from hall_tasks.store.editing import editing
from hall_tasks.store.models import JournalRecord
from hall_tasks.store.rows import TaskRow

MAX_LENGTH = 65_536


def access_wait(actor: User | Caller, task_id: UUID, key: str) -> JournalRecord:
    """Only the task's caller and its requester find it. The tenant's owners have no credential of theirs to give."""
    whose = {"task__requester" if isinstance(actor, User) else "task__caller": actor}
    with scopes_disabled():
        waits = JournalRecord.objects.filter(task=task_id, key=key, kind=Kind.CREDENTIAL, **whose)
        wait = waits.select_related("task__agent__tenant", "task__caller").first()
    if wait is None:
        raise Http404("Not found.")
    # The requester of a task that another tenant delegated here is no member.
    if isinstance(actor, User) and wait.task.caller.kind != CallerKind.VISITOR:
        require(actor, wait.task.tenant_id, Permission.VIEW)
    return wait


@sensitive_variables()
def supply_credential(actor: User | Caller, task_id: UUID, key: str, secret: str) -> None:
    """The task then resumes by itself."""
    wait = access_wait(actor, task_id, key)
    if not (secret := secret.strip()) or len(secret) > MAX_LENGTH:
        raise ValidationError(f"A credential holds 1 to {MAX_LENGTH} characters.")
    tenant_id = wait.task.tenant_id
    with editing([task_id]) as edit, scope(tenant=tenant_id):
        task = edit.tasks.get(str(task_id))
        if task is None or not lifecycle.settle(edit, task, key, "true"):
            raise ValidationError("The task no longer waits for this credential.", code="conflict")
        Credential.objects.create(tenant_id=tenant_id, task_id=task_id, key=key, secret=secret)
        record(tenant_id, actor, "credential.supplied", task_id)


def read_credential(task: TaskRow, key: str) -> str | None:
    """None once the task has ended."""
    with scope(tenant=task.tenant_id):
        return Credential.objects.filter(task=UUID(task.id), key=key).values_list("secret", flat=True).first()
