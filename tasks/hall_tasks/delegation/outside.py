"""The sweeper's duty for outside children: it asks after them, ever less often, and cancels those left behind."""

import asyncio
import logging
from contextlib import suppress
from datetime import timedelta
from typing import Any

import msgspec
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now
from django.utils import timezone
from django_scopes import scopes_disabled

from agenthall.calling import Json
from agenthall.extras import load
from agenthall.wire import TERMINAL_STATES
from hall_agents.remote.endpoints import Endpoint
from hall_platform.database import in_database, patiently
from hall_platform.duties import when_any
from hall_platform.refusals import Unavailable
from hall_platform.secrets.actions import MissingSecret
from hall_platform.telemetry.subjects import About, Subject
from hall_tasks.delegation.links import update_link
from hall_tasks.delegation.models import Link
from hall_tasks.delegation.news import is_awaited, lost_task, tell_parent
from hall_tasks.store.editing import editing

_AT_ONCE, _BATCH = 1000, 100
_ANSWER_SECONDS = 15
_TAKEN_FOR = timedelta(seconds=_ANSWER_SECONDS + 5)
_LONGEST_PAUSE = timedelta(seconds=30)
_GIVE_UP_AFTER = timedelta(hours=1)

logger = logging.getLogger(__name__)

_checks: set[asyncio.Task[None]] = set()


async def access(link: Link) -> tuple[Endpoint, dict[str, str]]:
    """Raises the client's `RemoteError` if there is no credential to send."""
    client, credentials = await load("hall_agents.remote.client"), await load("hall_agents.remote.credentials")
    endpoint = Endpoint.model_validate(link.endpoint)
    try:
        return endpoint, await patiently(credentials.headers_for, link.tenant_id, endpoint, link.subject, link.actors)
    except MissingSecret as error:
        raise client.RemoteError(str(error)) from None


def _due() -> QuerySet[Link]:
    return Link.objects.filter(check_at__lte=Now(), endpoint__isnull=False).order_by("check_at")


@when_any(_due)
async def tend_outside() -> bool:
    """It does not wait for the answers, so an agent that hangs holds up no other."""
    links = await in_database(_take, min(_BATCH, _AT_ONCE - len(_checks)))
    for link in links:
        with About(Subject(task=str(link.parent_id), trace=link.parent.trace)):
            _checks.add(check := asyncio.create_task(_check(link)))
        check.add_done_callback(_checks.discard)
    return len(links) == _BATCH


def _take(most: int) -> list[Link]:
    with scopes_disabled(), transaction.atomic():
        links = list(_due().select_related("parent").select_for_update(skip_locked=True, of=["self"])[:most])
        for link in links:
            link.check_at = timezone.now() + _TAKEN_FOR
        Link.objects.bulk_update(links, ["check_at"])
        return links


async def _check(link: Link) -> None:
    client = await load("hall_agents.remote.client")
    task, failing_since = None, None
    try:
        if link.reply:
            task = msgspec.json.decode(link.reply)
        elif link.child_id:
            async with asyncio.timeout(_ANSWER_SECONDS):
                task = await _ask(link)
    except (client.RemoteError, TimeoutError) as error:
        failing_since = link.failing_since or timezone.now()
        if getattr(error, "is_task_gone", False):
            task = lost_task(link, "The agent no longer knows the task.")
        elif timezone.now() > failing_since + _GIVE_UP_AFTER:
            task = lost_task(link, f"The agent could not be reached for an hour. {error}")
    with suppress(Unavailable):  # it comes due again
        await in_database(_record, link, task, failing_since)


async def _ask(link: Link) -> Any:
    client, (endpoint, headers) = await load("hall_agents.remote.client"), await access(link)
    if link.parent.state in TERMINAL_STATES:
        try:
            return (await client.call(endpoint, headers, "CancelTask", {"id": link.child_id}))["task"]
        except client.RemoteError as error:
            if not error.is_refusal:
                raise
    return (await client.call(endpoint, headers, "GetTask", {"id": link.child_id}))["task"]


def _record(link: Link, task: Json | None, failing_since: object) -> None:
    with scopes_disabled(), editing([link.parent_id]) as edit:
        # If the parent has done anything since the link was taken, this answer may be from before that.
        if not Link.objects.select_for_update().filter(pk=link.pk, check_at=link.check_at):
            return
        if link.parent.state in TERMINAL_STATES:
            again = task is None and failing_since is not None
        else:
            again = is_awaited(edit, link) and not (task and tell_parent(edit, link, task))
        now = timezone.now()
        check_at = now + min((now - link.changed_at) / 4, _LONGEST_PAUSE) if again else None
        state = task["status"]["state"] if task else link.state
        update_link(link, state=state, check_at=check_at, failing_since=failing_since)
