from typing import Any

from django.apps import AppConfig
from django_scopes import scope

BATCH = 500


def cancel_open_tasks(tenant: Any, **_: Any) -> None:
    """A task that went on running would write rows after its tenant's had been deleted."""
    from hall_tasks import lifecycle
    from hall_tasks.store.editing import editing
    from hall_tasks.store.models import OPEN, Task

    with scope(tenant=tenant):
        while ids := list(Task.objects.filter(OPEN).values_list("id", flat=True)[:BATCH]):
            with editing(ids) as edit:
                for task_id in Task.objects.filter(OPEN, id__in=ids).values_list("id", flat=True):
                    lifecycle.cancel(edit, edit.tasks[str(task_id)])


class UsageConfig(AppConfig):
    name = "hall_tasks.usage"

    def ready(self) -> None:
        from hall_platform.tenants.deleting import closing_tenant

        closing_tenant.connect(cancel_open_tasks)
