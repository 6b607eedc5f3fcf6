"""Counts usage from the tasks themselves, so accepting a task costs nothing extra and no counter can drift."""

import time
from collections import Counter, defaultdict
from typing import Any

from django.db import connection, transaction
from django.db.models import Count, Q, Sum
from django.db.models.functions import TruncDate
from django_scopes import scopes_disabled

from agenthall.wire import TaskState
from hall_platform.callers.models import Caller
from hall_tasks.store.models import Task
from hall_tasks.usage.models import DailyUsage, StoredBytes

# A count reads every task, so the next waits this many times as long as it took.
REST_FACTOR = 200

_FIGURES = {
    "tasks": Count("*"),
    "completed": Count("state", filter=Q(state=TaskState.COMPLETED)),
    "failed": Count("state", filter=Q(state=TaskState.FAILED)),
    "stored_bytes": Sum("size"),
}
_due = 0.0


def roll_up_when_due() -> None:
    global _due
    if time.monotonic() >= _due:
        seconds = roll_up()
        _due = time.monotonic() + seconds * REST_FACTOR


def roll_up() -> float:
    """Returns how long it took to read the tasks."""
    with scopes_disabled(), transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtext('usage'))")  # an older count must not replace a newer
        began = time.monotonic()
        tasks = Task.objects.filter(trial=False).annotate(day=TruncDate("created_at"))
        groups: list[Any] = list(tasks.values("tenant", "agent", "caller", "day").annotate(**_FIGURES))
        seconds = time.monotonic() - began
        _store_days(groups)
        _store_sizes(groups)
    return seconds


def _store_days(groups: list[Any]) -> None:
    days: defaultdict[Any, Counter[str]] = defaultdict(Counter)
    for group in groups:
        days[group["tenant"], group["agent"], group["day"]].update({name: int(group[name]) for name in _FIGURES})
    if not days:
        return
    earlier = DailyUsage.objects.filter(day__gte=min(day for *_, day in days))
    stored = {(row.agent_id, row.day): row for row in earlier}
    grown = []
    for (tenant, agent, day), counted in days.items():
        row = stored.get((agent, day), DailyUsage())
        # A figure never falls, so deleting old tasks does not rewrite the past.
        if any(counted[name] > getattr(row, name) for name in _FIGURES):
            figures = {name: max(counted[name], getattr(row, name)) for name in _FIGURES}
            grown.append(DailyUsage(tenant_id=tenant, agent_id=agent, day=day, **figures))
    DailyUsage.objects.bulk_create(
        grown, 1000, update_conflicts=True, unique_fields=["agent", "day"], update_fields=list(_FIGURES)
    )


def _store_sizes(groups: list[Any]) -> None:
    applications = dict(Caller.objects.exclude(application=None).values_list("pk", "application"))
    sizes: Counter[tuple[int, int]] = Counter()
    for group in groups:
        sizes[group["tenant"], applications.get(group["caller"]) or group["caller"]] += int(group["stored_bytes"])
    stored = {(row.tenant_id, row.caller_id): row.size for row in StoredBytes.objects.all()}
    changed = [
        StoredBytes(tenant_id=tenant, caller_id=caller, size=sizes[tenant, caller])
        for tenant, caller in sizes.keys() | stored.keys()
        if sizes[tenant, caller] != stored.get((tenant, caller))
    ]
    StoredBytes.objects.bulk_create(
        changed, 1000, update_conflicts=True, unique_fields=["caller"], update_fields=["size"]
    )
