from hall_platform.audit.log import Actor, record
from hall_platform.saving import save_valid
from hall_platform.tenants.access import Permission, access_rows, acting
from hall_platform.tenants.models import Tenant
from hall_tasks.retention.models import Retention


def retention_days(actor: Actor, tenant: Tenant) -> int | None:
    return access_rows(actor, tenant, Retention).values_list("days", flat=True).first()


def set_retention(actor: Actor, tenant: Tenant, days: int | None) -> None:
    """Has tasks deleted that many days after they end, those that ended already included. None keeps them."""
    with acting(actor, tenant.pk, Permission.MANAGE):
        Retention.objects.all().delete()
        if days is not None:
            save_valid(Retention(tenant=tenant, days=days))
        record(tenant.pk, actor, "retention.changed", tenant.slug, days=days)
