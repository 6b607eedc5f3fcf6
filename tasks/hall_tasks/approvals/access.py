"""Fetching approvals. Whoever may see a tenant's tasks may see what they wait for."""

from django.db.models import QuerySet
from django_scopes import scopes_disabled

from hall_platform.audit.log import Actor
from hall_platform.tenants.access import access_tenants, find_or_404, is_operator
from hall_tasks.approvals.models import Approval


def access_approvals(actor: Actor) -> QuerySet[Approval]:
    """Those of all the actor's tenants."""
    # Given the ids themselves, the database knows whether these tenants hold few of the rows or most.
    own = {} if is_operator(actor) else {"tenant__in": list(access_tenants(actor).values_list("pk", flat=True))}
    with scopes_disabled():
        return Approval.objects.filter(**own).select_related("tenant", "agent", "requester")


def access_approval(actor: Actor, approval_id: object) -> Approval:
    approval: Approval = find_or_404(access_approvals(actor), pk=approval_id)
    return approval
