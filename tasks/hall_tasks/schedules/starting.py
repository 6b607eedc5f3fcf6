"""The sweeper's duty. A run's message id names its time, so any number of sweepers start one task between them."""

import asyncio

from django.db.models import QuerySet
from django.db.models.functions import Now
from django.utils import timezone
from django_scopes import scopes_disabled

from hall_agents.catalog.directory import serve
from hall_platform.callers.principals import principal_for
from hall_platform.database import in_database
from hall_platform.duties import when_any
from hall_platform.refusals import Forbidden, Refusal, Retryable
from hall_tasks.calls import Call
from hall_tasks.schedules.models import Schedule
from hall_tasks.submitting import submit

_BATCH = 200


def _due() -> QuerySet[Schedule]:
    return Schedule.objects.filter(next_at__lte=Now())


@when_any(_due)
async def start_due() -> None:
    await asyncio.gather(*map(_start, await in_database(_find_due)))


def _find_due() -> list[Schedule]:
    with scopes_disabled():
        # At random, so that those whose agents are busy cannot keep the others waiting.
        return list(_due().select_related("agent__tenant", "agent__published", "created_by").order_by("?")[:_BATCH])


async def _start(schedule: Schedule) -> None:
    assert schedule.next_at
    message = {
        "messageId": f"schedule-{schedule.pk}-{schedule.next_at.timestamp():.0f}",
        "role": "ROLE_USER",
        "parts": [{"text": schedule.message}],
        "metadata": {"skillId": schedule.skill} if schedule.skill else None,
    }
    # Times that passed while no sweeper ran make one task between them.
    outcome = {"last_at": timezone.now(), "next_at": schedule.next_after(timezone.now())}
    try:
        task_id = await submit(await in_database(_call_for, schedule), message)
    except Retryable as refusal:
        await in_database(_record, schedule, last_error=str(refusal))  # it stays due
    except Refusal as refusal:
        await in_database(_record, schedule, **outcome, last_task_id=None, last_error=str(refusal))
    else:
        await in_database(_record, schedule, **outcome, last_task_id=task_id, last_error="")


def _call_for(schedule: Schedule) -> Call:
    agent = schedule.agent
    if agent.published is None:
        raise Forbidden(f"{agent} has no published version.")
    return Call(serve(agent, agent.published), principal_for(schedule.created_by, agent.tenant_id, agent.slug))


def _record(schedule: Schedule, **fields: object) -> None:
    with scopes_disabled():
        Schedule.objects.filter(pk=schedule.pk, next_at=schedule.next_at).update(**fields)
