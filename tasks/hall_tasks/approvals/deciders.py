"""Who may decide. Membership is read at the moment of deciding, never copied when the request is made."""

from django.db.models import Exists, OuterRef, Q, QuerySet
from django_scopes import scope, scopes_disabled

from hall_platform.people.models import User
from hall_platform.tenants.access import PERMISSIONS, Permission
from hall_platform.tenants.models import Member
from hall_tasks.approvals.models import Approval, ApprovalKind, ApprovalStatus, Vote

_APPROVING_ROLES = [role for role, granted in PERMISSIONS.items() if Permission.APPROVE in granted]


def deciders(approval: Approval) -> QuerySet[User]:
    if approval.confirm:
        seated = Q(user=approval.requester_id) if approval.requester_id else Q(pk__in=[])
    else:
        seated = Q(groups__name__in=approval.groups)
        if not approval.group:
            seated |= Q(role__in=_APPROVING_ROLES)
        if approval.requester_id and not approval.is_question:
            seated &= ~Q(user=approval.requester_id)
    with scope(tenant=approval.tenant_id):
        return User.objects.filter(is_active=True, pk__in=Member.objects.filter(seated).values("user"))


def waiting_for(user: User) -> QuerySet[Approval]:
    """`deciders`, from the other side: what the person could decide and has not yet voted on, in all their tenants."""
    with scopes_disabled():
        seated = Q(pk__in=[])
        seats = Member.objects.filter(user=user, user__is_active=True, tenant__suspended=False)
        for tenant_id, role, group in seats.values_list("tenant", "role", "groups__name"):
            addressed = Q(group=group) | Q(escalate_to=group, escalated=True) if group else Q(pk__in=[])
            if role in _APPROVING_ROLES:
                addressed |= Q(group="")
            not_own = ~Q(requester=user) | Q(kind=ApprovalKind.FORM)
            seated |= Q(tenant=tenant_id) & (Q(confirm=True, requester=user) | (Q(confirm=False) & addressed & not_own))
        voted = Vote.objects.filter(approval=OuterRef("pk"), revision=OuterRef("revision"), user=user)
        return Approval.objects.filter(seated, ~Exists(voted), status=ApprovalStatus.OPEN)


def describe_deciders(approval: Approval) -> str:
    """Such as "2 members of the group finance"."""
    if approval.confirm:
        return "the person who started the task"
    count = "a member" if approval.quorum == 1 else f"{approval.quorum} members"
    if approval.group:
        return f"{count} of the group {' or '.join(approval.groups)}"
    by_role = "an owner or approver" if approval.quorum == 1 else f"{approval.quorum} owners or approvers"
    return f"{by_role}, or {count} of the group {approval.escalate_to}" if approval.escalated else by_role


def why_not(user: User, approval: Approval) -> str:
    """Why the person has no say, or "" if they have one."""
    if approval.tenant.suspended:
        return "This tenant is suspended."
    if deciders(approval).filter(pk=user.pk).exists():
        return ""
    needed = f"It takes {describe_deciders(approval)}."
    if approval.requester_id == user.pk and not (approval.confirm or approval.is_question):
        return f"You started this task, so you cannot approve it. {needed}"
    return f"This is not yours to decide. {needed}"
