from django.core.exceptions import ValidationError

from hall_platform.audit.log import Actor, record
from hall_platform.callers.models import Caller
from hall_platform.quotas.models import LIMITS, Quota
from hall_platform.saving import save_changes
from hall_platform.tenants.access import Permission, acting, require_operator
from hall_platform.tenants.models import Tenant


def set_quota(actor: Actor, tenant: Tenant, caller: Caller | None = None, **limits: int | None) -> Quota:
    """The operator sets a tenant's quota, and its owners share it out among its callers."""
    with acting(actor, tenant.pk, Permission.MANAGE):
        if caller is None:
            require_operator(actor)
        elif caller.tenant_id != tenant.pk or caller.application_id:
            raise ValidationError({"caller": "Choose one of this tenant's callers; a token's user has no own quota."})
        quota, _ = Quota.objects.get_or_create(tenant=tenant, caller=caller)
        save_changes(quota, limits, allowed=LIMITS)
        record(tenant.pk, actor, "quota.set", quota, **limits)
        return quota
