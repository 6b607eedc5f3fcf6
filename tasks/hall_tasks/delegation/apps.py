from typing import Any

from django.apps import AppConfig


def _cancel_children(tenant: Any, **_: Any) -> None:
    from hall_tasks.delegation.hosted import cancel_children_elsewhere

    cancel_children_elsewhere(tenant)


class DelegationConfig(AppConfig):
    name = "hall_tasks.delegation"

    def ready(self) -> None:
        from hall_platform.tenants.deleting import deleting_tenant

        deleting_tenant.connect(_cancel_children)
