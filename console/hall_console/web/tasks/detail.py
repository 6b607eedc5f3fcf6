"""One task: its timeline, its files, and what people can do to it."""

import re
import uuid
from functools import partial

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from agenthall.wire import TERMINAL_STATES
from hall_console.web.exports import download
from hall_console.web.pages import TenantRequest, attempt, go, link, tenant_page
from hall_console.web.tasks import log
from hall_console.web.tasks.finding import described, real_tasks
from hall_console.web.tasks.timeline import entries_of, read_timeline, visible_kinds
from hall_console.web.tasks.waiting import wait_url
from hall_platform.tenants.access import Permission, access_row
from hall_tasks import actions
from hall_tasks.delegation.actions import task_tree
from hall_tasks.store.models import Task
from hall_tasks.webhooks.actions import redeliver
from hall_tasks.webhooks.models import Webhook


def _task(task: uuid.UUID) -> Task:
    return get_object_or_404(described(real_tasks()).select_related("tenant", "version", "requester"), pk=task)


@tenant_page()
def task_detail(request: TenantRequest, task: uuid.UUID) -> HttpResponse:
    row = _task(task)
    skipped = [int(count) for count in re.findall(r"[0-9]{1,9}", request.GET.get("skip", ""))]
    entries, earlier = read_timeline(row, skipped, develops=Permission.DEVELOP in request.can)
    webhooks = list(Webhook.objects.filter(task=row).defer("credentials").order_by("created_at"))
    context = {
        "task": row,
        "ended": row.state in TERMINAL_STATES,
        "controls": actions.permission_to_control(request.user, row) in request.can,
        "took": row.status_at - row.created_at,
        "entries": entries,
        "earlier": "-".join(map(str, earlier)),
        "tree": task_tree(request.user, row),
        "webhooks": webhooks,
        "delivering": any(webhook.due_at for webhook in webhooks),
        "wait_url": wait_url(row),
    }
    return render(request, "console/tasks/detail.html", context)


@tenant_page()
def event_detail(request: TenantRequest, task: uuid.UUID, seq: int) -> HttpResponse:
    """An event that is too large for the timeline."""
    row, logged = _task(task), log.read_whole(task, seq)
    if logged is None or logged.kind not in visible_kinds(Permission.DEVELOP in request.can):
        raise Http404("Not found.")
    return render(request, "console/tasks/event.html", {"task": row, "entries": entries_of([logged])})


@tenant_page()
def event_file(request: TenantRequest, task: uuid.UUID, seq: int, index: int) -> HttpResponse:
    logged = log.read_whole(_task(task).pk, seq)
    for piece in logged.pieces if logged else ():
        if (piece.seq, piece.index) == (seq, index) and piece.part.raw is not None:
            return download(piece.part.raw, piece.part.filename or "file")
    raise Http404("Not found.")


@tenant_page()
@require_POST
def cancel(request: TenantRequest, task: uuid.UUID) -> HttpResponse:
    attempt(request, partial(actions.cancel_task, request.user, _task(task)))
    if "playground" in request.GET:
        return redirect(f"{link(request, 'playground')}?task={task}")
    return go(request, "task", task)


@tenant_page()
@require_POST
def run_again(request: TenantRequest, task: uuid.UUID) -> HttpResponse:
    again = partial(actions.run_again, request.user, _task(task))
    done = attempt(request, again, "This is the new task. You are its caller.")
    return go(request, "task", done.result.pk if done else task)


@tenant_page(Permission.DEVELOP)
@require_POST
def redeliver_webhook(request: TenantRequest, webhook: uuid.UUID) -> HttpResponse:
    row = access_row(request.user, request.tenant, Webhook, pk=webhook)
    attempt(request, partial(redeliver, request.user, row), "The events are on their way again.")
    return go(request, "task", row.task_id)
