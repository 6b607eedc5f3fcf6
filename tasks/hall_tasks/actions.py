"""What a signed-in person can do to tasks, from the console, the API or the admin."""

import uuid
from typing import Any

import msgspec
from asgiref.sync import async_to_sync
from django.core.exceptions import PermissionDenied, ValidationError
from django_scopes import scope

from agenthall.wire import TaskState
from hall_agents.catalog.directory import serve
from hall_agents.catalog.models import Agent
from hall_platform.audit.log import Actor, record
from hall_platform.callers.principals import principal_for
from hall_platform.people.models import User
from hall_platform.refusals import Forbidden, Refusal
from hall_platform.tenants.access import Permission, acting, require
from hall_tasks import lifecycle
from hall_tasks.calls import Call
from hall_tasks.files.folders import Folder
from hall_tasks.files.turns import restored
from hall_tasks.store.editing import Edit, editing
from hall_tasks.store.models import Event, EventKind, Task
from hall_tasks.store.rows import TaskRow
from hall_tasks.submitting import submit


def permission_to_control(actor: Actor, task: Task) -> Permission:
    """Anyone may cancel or repeat what they asked for themselves."""
    is_own = isinstance(actor, User) and task.requester_id == actor.pk and not task.tenant.suspended
    return Permission.VIEW if is_own else Permission.DEVELOP


def cancel_task(actor: Actor, task: Task) -> None:
    with acting(actor, task.tenant_id, permission_to_control(actor, task)), editing([task.pk]) as edit:
        for row in edit.tasks.values():
            if row.state != TaskState.CANCELED:
                try:
                    lifecycle.cancel(edit, row, "The agent's team canceled the task.")
                except Refusal as refusal:
                    raise ValidationError(str(refusal)) from None
                record(task.tenant_id, actor, "task.canceled", task, agent=task.agent.slug)


def run_again(user: User, task: Task) -> Task:
    """Starts a new task from the same opening message, on the version that is published now.

    The person is its caller and its requester. So they borrow nobody's scopes, and cannot approve it.
    """
    require(user, task.tenant_id, permission_to_control(user, task))
    with scope(tenant=task.tenant_id):
        opening = Event.objects.filter(task=task, seq__lte=2).values_list("kind", "body").order_by("-seq")
        bodies = {kind: body for kind, body in opening if kind in (EventKind.MESSAGE, EventKind.REQUEST)}
        original = msgspec.json.decode(restored(Folder(task.tenant_id, str(task.pk)), bodies[EventKind.MESSAGE]))
        request = msgspec.json.decode(bodies.get(EventKind.REQUEST, "{}"))
        message = {name: original[name] for name in ("parts", "metadata", "extensions") if name in original}
        agent = task.agent

    def audit(edit: Edit, again: TaskRow) -> None:
        record(task.tenant_id, user, "task.rerun", task, agent=agent.slug, new_task=again.id)

    return send_as(user, agent, message, metadata=request.get("metadata"), also=[audit])


def send_as(user: User, agent: Agent, message: dict[str, Any], **options: Any) -> Task:
    """Sends a ProtoJSON message with the person as its caller. `options` are those of `submit`.

    It commits by itself, so call it outside a transaction.
    """
    require(user, agent.tenant_id, Permission.VIEW)
    with scope(tenant=agent.tenant_id):
        if agent.published is None:
            raise ValidationError(f"{agent} has no published version.")
        message = {"messageId": str(uuid.uuid4()), **message, "role": "ROLE_USER"}
        try:
            call = Call(serve(agent, agent.published), principal_for(user, agent.tenant_id, agent.slug))
        except Forbidden as refusal:
            raise PermissionDenied(str(refusal)) from None
        try:
            task_id = async_to_sync(submit)(call, message, **options)
        except Refusal as refusal:
            raise ValidationError(str(refusal)) from None
        return Task.objects.get(pk=task_id)
