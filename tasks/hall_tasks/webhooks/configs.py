"""A2A's four operations on push notification configs, and the config that comes with a message."""

import re
from collections.abc import Callable
from functools import partial
from uuid import UUID

from django.db.models import QuerySet
from django_scopes import scope

from agenthall.values import digest_of_text, to_json
from agenthall.wire import (
    DeleteTaskPushNotificationConfigRequest,
    GetTaskPushNotificationConfigRequest,
    ListTaskPushNotificationConfigsRequest,
    TaskPushNotificationConfig,
)
from hall_agents.catalog.cards import Capability
from hall_agents.catalog.listener import exemption_for
from hall_platform import outbound
from hall_platform.database import in_database
from hall_platform.encryption import encrypt
from hall_platform.outbound.guard import parse
from hall_tasks.accepting import owned_task
from hall_tasks.calls import LEGACY_VERSION, Call, checked_id
from hall_tasks.errors import InvalidParams, TaskNotFound
from hall_tasks.store.editing import Edit, editing
from hall_tasks.store.models import Task
from hall_tasks.store.rows import TaskRow, as_uuid
from hall_tasks.webhooks.credentials import Credentials
from hall_tasks.webhooks.cursors import Target, attach, observe, tell_senders
from hall_tasks.webhooks.models import Webhook

MAX_PER_TASK = 10
_MAX_URL = 2048
_HEADER_VALUE = re.compile(r"[ -~]{0,8192}")


async def create_config(call: Call, config: TaskPushNotificationConfig) -> str:
    if not config.task_id:
        raise InvalidParams({"taskId": "Field required"})
    target = await _checked(call, config)
    await in_database(_create, call, checked_id(config.task_id), target)
    return config.model_copy(update={"id": target.name, "tenant": None}).to_json()


async def with_message(
    call: Call, config: TaskPushNotificationConfig, task_id: str | None
) -> Callable[[Edit, TaskRow], None]:
    """Checks the config, and returns what stores it in the message's own commit."""
    call.require(Capability.PUSH)
    target = await _checked(call, config)
    if task_id:
        await in_database(_require_room, call, task_id, target)
    return partial(attach, target)


async def get_config(call: Call, request: GetTaskPushNotificationConfigRequest) -> str:
    for webhook in await in_database(_read, call, request.task_id):
        if not request.id or webhook.name == request.id:
            return _as_json(webhook)
    raise TaskNotFound("The task has no such push notification config.")


async def list_configs(call: Call, request: ListTaskPushNotificationConfigsRequest) -> str:
    webhooks = sorted(await in_database(_read, call, request.task_id), key=lambda webhook: webhook.name)
    remaining = [webhook for webhook in webhooks if webhook.name > (request.page_token or "")]
    page = remaining[: request.page_size or None]
    token = page[-1].name if len(page) < len(remaining) else ""
    return f'{{"configs":[{",".join(map(_as_json, page))}],"nextPageToken":{to_json(token)}}}'


async def delete_config(call: Call, request: DeleteTaskPushNotificationConfigRequest) -> str:
    await in_database(_delete, call, checked_id(request.task_id), request.id)
    return "{}"


async def _checked(call: Call, config: TaskPushNotificationConfig) -> Target:
    credentials = Credentials(token=config.token, authentication=config.authentication)
    if not all(map(_HEADER_VALUE.fullmatch, credentials.headers().values())):
        raise InvalidParams({"token, authentication": "Each is sent as a header: use up to 8192 ASCII characters"})
    if len(config.url) > _MAX_URL:
        raise InvalidParams({"url": f"It may hold at most {_MAX_URL} characters"})
    try:
        if "@" in parse(config.url).raw_authority:
            raise InvalidParams({"url": "Put the user name and password in `authentication`, which is kept encrypted"})
        await outbound.check_url(config.url, exempt=exemption_for(config.url) if call.served.trial else ())
    except outbound.Refused as refusal:
        raise InvalidParams({"url": str(refusal)}) from None
    # Clients send their config with every message, so one with no id is known by its URL.
    digest = digest_of_text(config.url)
    name = config.id or as_uuid(digest)
    sealed = encrypt(credentials.to_json()) if config.token or config.authentication else ""
    return Target(name, encrypt(config.url), digest, sealed, call.version == LEGACY_VERSION)


def _webhooks(call: Call, task_id: str) -> QuerySet[Webhook]:
    with scope(tenant=call.served.agent.tenant_id):
        tasks = Task.objects.filter(agent=call.served.agent, caller_id=call.principal.caller_id)
        if not tasks.filter(pk=checked_id(task_id)).exists():
            raise TaskNotFound
        return Webhook.objects.filter(task=UUID(task_id))


def _read(call: Call, task_id: str) -> list[Webhook]:
    return list(_webhooks(call, task_id).order_by("created_at"))


def _require_room(call: Call, task_id: str, target: Target) -> None:
    if _webhooks(call, task_id).exclude(name=target.name).count() >= MAX_PER_TASK:
        raise InvalidParams({"": f"A task has at most {MAX_PER_TASK} push notification configs, so delete one first"})


def _create(call: Call, task_id: str, target: Target) -> None:
    with editing([task_id]) as edit:
        task = owned_task(edit, task_id, call.served, call.principal)
        _require_room(call, task_id, target)
        attach(target, edit, task)
        observe(edit, [task])


def _delete(call: Call, task_id: str, name: str) -> None:
    with editing([task_id]), scope(tenant=call.served.agent.tenant_id):
        # Locked first, so that no sender adds an attempt in between.
        for webhook in _webhooks(call, task_id).filter(name=name).select_for_update():
            tell_senders(deleted=str(webhook.pk))
            webhook.delete()


def _as_json(webhook: Webhook) -> str:
    credentials = dict(Credentials.from_json(webhook.credentials))
    config = TaskPushNotificationConfig(id=webhook.name, task_id=str(webhook.task_id), url=webhook.url, **credentials)
    return config.to_json()
