"""ListTasks: a caller's tasks, newest status first, a page at a time."""

import asyncio
import base64
from datetime import datetime

from django.db.models import Q
from django_scopes import scope

from agenthall.wire import ListTasksRequest, TaskState
from hall_platform.database import in_database
from hall_tasks.accepting import conversation_of
from hall_tasks.calls import Call, checked_id
from hall_tasks.errors import InvalidParams, TaskNotFound
from hall_tasks.snapshots import Snapshot, read_snapshot
from hall_tasks.store.models import Task

_DEFAULT_PAGE_SIZE = 50


async def list_tasks(call: Call, request: ListTasksRequest) -> str:
    size = request.page_size or _DEFAULT_PAGE_SIZE
    # Strangers share one caller, so none of them may see its list.
    page, total = ([], 0) if call.principal.anonymous else await in_database(_find_page, call, request, size + 1)
    history, artifacts = request.history_length != 0, bool(request.include_artifacts)
    reads = [read_snapshot(call.wanted(task_id, history=history, artifacts=artifacts)) for _, task_id in page[:size]]
    tasks = []
    for snapshot in await asyncio.gather(*reads, return_exceptions=True):
        if isinstance(snapshot, Snapshot):
            tasks.append(snapshot.to_json(request.history_length, always_artifacts=artifacts))
        elif not isinstance(snapshot, TaskNotFound):
            raise snapshot
    token = _page_token(*page[size - 1]) if len(page) > size else ""
    return f'{{"tasks":[{",".join(tasks)}],"nextPageToken":"{token}","pageSize":{size},"totalSize":{total}}}'


def _find_page(call: Call, request: ListTasksRequest, size: int) -> tuple[list[tuple[datetime, str]], int]:
    with scope(tenant=call.served.agent.tenant_id):
        tasks = Task.objects.filter(agent=call.served.agent, caller_id=call.principal.caller_id)
        if request.context_id:
            tasks = tasks.filter(conversation=conversation_of(call.served, call.principal, request.context_id))
        if request.status not in (None, TaskState.UNSPECIFIED):
            tasks = tasks.filter(state=request.status)
        if request.status_timestamp_after:
            tasks = tasks.filter(status_at__gte=request.status_timestamp_after)
        page = tasks.order_by("-status_at", "-id")
        if request.page_token:
            status_at, task_id = _read_page_token(request.page_token)
            page = page.filter(Q(status_at__lt=status_at) | Q(id__lt=task_id), status_at__lte=status_at)
        return [(at, str(task_id)) for at, task_id in page.values_list("status_at", "id")[:size]], tasks.count()


def _page_token(status_at: datetime, task_id: str) -> str:
    return base64.urlsafe_b64encode(f"{status_at.isoformat()} {task_id}".encode()).decode()


def _read_page_token(token: str) -> tuple[datetime, str]:
    try:
        status_at, task_id = base64.urlsafe_b64decode(token).decode().split()
        return datetime.fromisoformat(status_at).astimezone(), checked_id(task_id)
    except (ValueError, OverflowError, TaskNotFound):
        raise InvalidParams({"pageToken": "It is not a token from an earlier page"}) from None
