"""Gives the registry each hosted agent's success rate and latency, from its latest tasks."""

import statistics
from datetime import timedelta

from django.utils import timezone
from django_scopes import scopes_disabled

from agenthall.wire import TaskState
from hall_agents.registry.models import Listing
from hall_tasks.store.models import Task
from hall_tasks.store.rows import first_id_at

SAMPLE_SIZE = 1000
_SAMPLE_AGE = timedelta(days=30)
# Longer than the time between runs, so that a task is seen again once it has ended.
_RECENTLY = timedelta(minutes=5)


def observe_agents() -> None:
    now = timezone.now()
    with scopes_disabled():
        tasks = Task.objects.filter(trial=False)
        recent = tasks.filter(id__gte=first_id_at(now - _RECENTLY))
        # A rejected or canceled task says nothing of whether the agent works.
        judged = tasks.filter(id__gte=first_id_at(now - _SAMPLE_AGE), state__in=[TaskState.COMPLETED, TaskState.FAILED])
        for tenant_id, agent_id in recent.values_list("tenant", "agent").distinct():
            latest = judged.filter(tenant=tenant_id, agent=agent_id).order_by("-id")[:SAMPLE_SIZE]
            if sample := list(latest.values_list("state", "created_at", "status_at")):
                seconds = [
                    (end - start).total_seconds() for state, start, end in sample if state == TaskState.COMPLETED
                ]
                Listing.objects.filter(agent=agent_id).update(
                    observed_tasks=len(sample),
                    success_rate=len(seconds) / len(sample),
                    median_seconds=statistics.median(seconds) if seconds else None,
                )
