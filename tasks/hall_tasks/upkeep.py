"""The runtime's own duties for the sweeper: nothing that is queued, timed or abandoned is left waiting."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.db.models import QuerySet
from django.db.models.functions import Now
from django_scopes import scopes_disabled
from kombu.exceptions import OperationalError
from redis import RedisError

from agenthall.journal import Ended, Status
from agenthall.wire import TaskState
from hall_platform.database import is_outage
from hall_platform.duties import when_any
from hall_tasks import broker, courier, lifecycle
from hall_tasks.store import sql
from hall_tasks.store.editing import Edit, editing
from hall_tasks.store.models import JournalRecord, Task
from hall_tasks.store.rows import TaskRow
from hall_tasks.worker.claims import queued_suspects

_BATCH = 500
_QUEUED_JOBS_KEPT = 1000
# After an outage every lease looks lost, so the workers get this long to renew theirs.
_GRACE_SECONDS = 3.0

logger = logging.getLogger(__name__)

_last_contact = _in_touch_since = float("-inf")


def note_contact() -> None:
    """The database has just answered."""
    global _last_contact, _in_touch_since
    now = time.monotonic()
    if now - _last_contact > _GRACE_SECONDS:
        _in_touch_since = now
    _last_contact = now


def _due_waits() -> QuerySet[JournalRecord, Any]:
    due = JournalRecord.objects.filter(status=Status.OPEN, expires_at__lte=Now())
    return due.order_by("expires_at").values_list("task_id", flat=True)


def _lapsed() -> QuerySet[Task, Any]:
    return Task.objects.filter(lease_until__lt=Now()).order_by("lease_until").values_list("id", flat=True)


def _late() -> QuerySet[Task, Any]:
    return Task.objects.filter(deadline__lte=Now()).order_by("deadline").values_list("id", flat=True)


@when_any(lambda: Task.objects.filter(queued_at__isnull=False))
def nudge_workers() -> None:
    queued = [(queue, agent_id) for queue, agent_id in sql.run(sql.AGENTS_WITH_WORK) if queue]
    courier.announce((), queued)
    for queue in {queue for queue, _ in queued}:
        with suppress(RedisError):  # jobs pile up while a queue has no worker
            broker.redis_client().ltrim(broker.queue_name(queue), 0, _QUEUED_JOBS_KEPT)


@when_any(queued_suspects)
def nudge_for_suspects() -> None:
    with scopes_disabled():
        queues = set(queued_suspects().values_list("agent__queue", flat=True).distinct())
    for queue in queues:
        with suppress(OperationalError, RedisError):  # the next sweep tries again
            broker.send_job(broker.SUSPECTS_JOB, queue)


@when_any(_due_waits)
def expire_waits() -> bool:
    return _change_each(_due_waits, "task_id__in", lifecycle.expire_waits) == _BATCH


@when_any(_lapsed)
def reclaim_leases() -> bool:
    if _last_contact - _in_touch_since < _GRACE_SECONDS:
        return False
    if count := _change_each(_lapsed, "id__in", lifecycle.lose_lease):
        logger.warning("%d tasks lost their worker, and are queued again", count)
    return count == _BATCH


@when_any(_late)
def enforce_deadlines() -> bool:
    ending = Ended(TaskState.FAILED, "The task did not finish before its deadline.")
    return _change_each(_late, "id__in", lambda edit, task: lifecycle.end(edit, task, ending)) == _BATCH


def _change_each(due: Callable[[], QuerySet[Any, Any]], among: str, change: Callable[[Edit, TaskRow], None]) -> int:
    """Changes a batch of the tasks that are due, if they still are once they are locked."""

    def change_together(task_ids: list[object]) -> int:
        try:
            with editing(task_ids) as edit:
                still_due = set(due().filter(**{among: list(edit.tasks)}))
                for task_id in still_due:
                    change(edit, edit.tasks[str(task_id)])
            return len(still_due)
        except Exception as error:
            if is_outage(error):
                raise
            if half := len(task_ids) // 2:  # a bad task stays due, so it would be in every later batch too
                return change_together(task_ids[:half]) + change_together(task_ids[half:])
            logger.exception("Task %s is due, but could not be changed", ", ".join(map(str, task_ids)))
            return 0

    with scopes_disabled():
        return change_together(list(due()[:_BATCH]))
