"""Fetching approvals. Whoever may see a tenant's tasks may see what they wait for."""

from django.db.models import QuerySet
from django_scopes import scopes_disabled

from hall_platform.audit.log import Actor
from hall_platform.tenants.access import access_tenants, find_or_404
from hall_tasks.approvals.models import Approval


def access_approvals(actor: Actor) -> QuerySet[Approval]:
    """Those of all the actor's tenants."""
    with scopes_disabled():
        return Approval.objects.filter(tenant__in=access_tenants(actor)).select_related("tenant", "agent", "requester")


def access_approval(actor: Actor, approval_id: object) -> Approval:
    approval: Approval = find_or_404(access_approvals(actor), pk=approval_id)
    return approval
