"""Creating, changing and suspending tenants."""

from django.db import transaction

from hall_platform.audit.log import Actor, record
from hall_platform.people.models import User
from hall_platform.saving import save_changes, save_valid
from hall_platform.tenants.access import Permission, acting, require_operator
from hall_platform.tenants.members import add_member
from hall_platform.tenants.models import Role, Tenant


@transaction.atomic
def create_tenant(actor: Actor, slug: str, name: str = "", *, owner: User | None = None) -> Tenant:
    require_operator(actor)
    tenant = save_valid(Tenant(slug=slug, name=name or slug))
    record(tenant.pk, actor, "tenant.created", slug)
    if owner:
        add_member(actor, tenant, owner, Role.OWNER)
    return tenant


def update_tenant(actor: Actor, tenant: Tenant, **changes: object) -> None:
    """An owner may change `name`, and an operator `max_running` too."""
    with acting(actor, tenant.pk, Permission.MANAGE):
        if "max_running" in changes:
            require_operator(actor)
        save_changes(tenant, changes, allowed=["name", "max_running"])
        record(tenant.pk, actor, "tenant.changed", tenant.slug, **changes)


def set_suspended(actor: Actor, tenant: Tenant, suspended: bool) -> None:
    """A suspended tenant's agents refuse every caller, and its members may only look."""
    with acting(actor, tenant.pk, Permission.VIEW):
        require_operator(actor)
        tenant.suspended = suspended
        tenant.save(update_fields=["suspended"])
        record(tenant.pk, actor, "tenant.suspended" if suspended else "tenant.resumed", tenant.slug)
