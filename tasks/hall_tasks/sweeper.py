"""Does whatever has come due. Any number of sweepers may run, because each duty rechecks under the task's lock."""

import asyncio
import inspect
import logging
import time
from contextlib import suppress

from django.db.models.functions import Now
from django.utils import timezone
from django.utils.module_loading import import_string
from django_scopes import scopes_disabled
from redis import RedisError

from agenthall.journal import Ended, Status
from agenthall.wire import TaskState
from hall_platform.database import in_database
from hall_platform.refusals import Unavailable
from hall_tasks import broker, courier, lifecycle
from hall_tasks.store import sql
from hall_tasks.store.editing import editing
from hall_tasks.store.models import JournalRecord, Task
from hall_tasks.worker.claims import SUSPECT_LOSSES

# Seconds between runs. A duty is a sync or async function; one that returns True has more to do, and runs again.
DUTIES = {
    "hall_tasks.sweeper.nudge_workers": 0.5,
    "hall_tasks.sweeper.expire_waits": 0.5,
    "hall_tasks.sweeper.reclaim_leases": 1.0,
    "hall_tasks.sweeper.enforce_deadlines": 1.0,
    "hall_tasks.sweeper.nudge_for_suspects": 2.0,
    "hall_tasks.approvals.duties.attend": 1.0,
    "hall_tasks.approvals.duties.notice_changed_groups": 10.0,
    "hall_tasks.retention.sweeping.delete_old_tasks": 60.0,
    "hall_agents.catalog.upkeep.recheck_versions": 5.0,
    "hall_agents.registry.outside.recheck_due": 5.0,
    "hall_tasks.observing.observe_agents": 60.0,
    "hall_tasks.usage.rollup.roll_up_when_due": 2.0,
    "hall_platform.expiry.forget_expired": 3600.0,
}

_BATCH = 500
_QUEUED_JOBS_KEPT = 1000
# After an outage every lease looks lost, so the workers get this long to renew theirs.
_GRACE_SECONDS = 3.0

logger = logging.getLogger(__name__)

_last_reclaim = _in_touch_since = float("-inf")


async def run() -> None:
    await asyncio.gather(*(_repeat(path, seconds) for path, seconds in DUTIES.items()))


async def _repeat(path: str, seconds: float) -> None:
    duty = import_string(path)
    while True:
        more = False
        try:
            more = await (duty() if inspect.iscoroutinefunction(duty) else in_database(duty))
        except Unavailable:
            pass
        except Exception:
            logger.exception("The duty %s failed", path)
        await asyncio.sleep(0 if more is True else seconds)


def nudge_workers() -> None:
    queued = [(queue, agent_id) for queue, agent_id in sql.run(sql.AGENTS_WITH_WORK) if queue]
    if queued:
        courier.announce((), queued)
    for queue in {queue for queue, _ in queued}:
        with suppress(RedisError):  # jobs pile up while a queue has no worker
            broker.redis_client().ltrim(broker.queue_name(queue), 0, _QUEUED_JOBS_KEPT)


def nudge_for_suspects() -> None:
    with scopes_disabled():
        suspects = Task.objects.filter(losses__gte=SUSPECT_LOSSES, queued_at__isnull=False, tenant__suspended=False)
        queues = set(suspects.values_list("agent__queue", flat=True).distinct())
    for queue in queues:
        with suppress(Exception):  # Redis is away, and the next sweep tries again
            broker.send_job(broker.SUSPECTS_JOB, queue)


def expire_waits() -> bool:
    with scopes_disabled():
        due = JournalRecord.objects.filter(status=Status.OPEN, expires_at__lte=timezone.now()).order_by("expires_at")
        ids = list(due.values_list("task_id", flat=True)[:_BATCH])
    if ids:
        with editing(ids) as edit:
            for task in edit.tasks.values():
                lifecycle.expire_waits(edit, task)
    return len(ids) == _BATCH


def reclaim_leases() -> bool:
    global _last_reclaim, _in_touch_since
    with scopes_disabled():
        lapsed = Task.objects.filter(lease_until__lt=Now()).values_list("id", flat=True)
        ids = list(lapsed.order_by("lease_until")[:_BATCH])
        now = time.monotonic()
        if now - _last_reclaim > _GRACE_SECONDS:
            _in_touch_since = now
        _last_reclaim = now
        if not ids or now - _in_touch_since < _GRACE_SECONDS:
            return False
        with editing(ids) as edit:
            still_lapsed = list(lapsed.filter(id__in=ids))
            for task_id in still_lapsed:
                lifecycle.lose_lease(edit, edit.tasks[str(task_id)])
    if still_lapsed:
        logger.warning("%d tasks lost their worker, and are queued again", len(still_lapsed))
    return len(ids) == _BATCH


def enforce_deadlines() -> bool:
    with scopes_disabled():
        late = Task.objects.filter(deadline__lte=timezone.now()).order_by("deadline")
        ids = list(late.values_list("id", flat=True)[:_BATCH])
    if ids:
        with editing(ids) as edit:
            for task in edit.tasks.values():
                if task.deadline:
                    lifecycle.end(edit, task, Ended(TaskState.FAILED, "The task did not finish before its deadline."))
    return len(ids) == _BATCH
