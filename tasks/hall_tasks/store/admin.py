"""Tasks in the operator's admin. Rows are read-only, and the buttons call the runtime's own functions."""

import uuid
from functools import cached_property
from typing import Any

from django.contrib import admin
from django.core.paginator import Paginator
from django.http import HttpRequest
from django.utils.html import format_html

from hall_platform.administration import TenantRowsAdmin, action
from hall_tasks.actions import cancel_task, run_again
from hall_tasks.store.models import Task

MOST_LISTED = 10_000


class NewestOnly(Paginator[Task]):
    """Counting millions of tasks would take seconds."""

    object_list: Any

    @cached_property
    def count(self) -> int:
        return int(self.object_list[:MOST_LISTED].count())


@admin.register(Task)
class TaskAdmin(TenantRowsAdmin):
    list_display = ["id", "state", "agent", "caller", "created_at"]
    list_filter = ["state"]
    list_per_page = 50
    search_help_text = "A task's id, or a tenant's slug."
    sortable_by = ["id"]
    paginator = NewestOnly
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    fields = ["timeline", "tenant", "agent", "version", "skill", "caller", "requester", "context_id", "state"]
    fields += ["created_at", "status_at", "deadline", "queue", "queued_at", "lease_until", "attempt", "losses", "size"]
    actions = [action("Cancel", cancel_task), "run_each_again"]

    def get_queryset(self, request: HttpRequest) -> Any:
        return super().get_queryset(request).filter(trial=False).select_related("agent", "caller", "tenant")

    def get_search_results(self, request: HttpRequest, queryset: Any, search_term: str) -> Any:
        """Only what an index finds."""
        if not (term := search_term.strip()):
            return queryset, False
        try:
            return queryset.filter(pk=uuid.UUID(term)), False
        except ValueError:
            return queryset.filter(tenant__slug=term), False

    @admin.action(description="Run again")
    def run_each_again(self, request: Any, tasks: Any) -> None:
        # Each new task commits by itself, so this cannot be an all-or-nothing `action`.
        for task in tasks:
            self.message_user(request, f"{task} runs again as {run_again(request.user, task)}.")

    def timeline(self, task: Task) -> str:
        return format_html('<a href="/t/{}/tasks/{}/">Open in the console</a>', task.tenant.slug, task.pk)
