"""What each role may do. The UI, the API and the admin all fetch and authorize through here.

Something foreign raises `Http404`, exactly as something missing does. A member with too small a role gets
`PermissionDenied`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import Any, TypeVar

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import models, transaction
from django.http import Http404
from django_scopes import scope, scopes_disabled

from hall_platform.audit.log import Actor
from hall_platform.people.models import User
from hall_platform.tenants.models import Member, Role, Tenant, TenantOwned

Row = TypeVar("Row", bound=TenantOwned)


class Permission(StrEnum):
    VIEW = "view"  # agents, tasks, members and usage; the playground
    DEVELOP = "develop"  # agents and secrets; tracebacks; cancelling anyone's task
    APPROVE = "approve"  # approvals that name no group
    MANAGE = "manage"  # members, groups, callers, credentials and the audit log


PERMISSIONS: dict[str, frozenset[Permission]] = {
    Role.OWNER: frozenset(Permission),
    Role.DEVELOPER: frozenset({Permission.VIEW, Permission.DEVELOP}),
    Role.APPROVER: frozenset({Permission.VIEW, Permission.APPROVE}),
    Role.VIEWER: frozenset({Permission.VIEW}),
}
# Running the platform gives no say in a team's decisions.
OPERATOR_PERMISSIONS = frozenset(Permission) - {Permission.APPROVE}


def is_operator(actor: Actor) -> bool:
    return actor is None or (isinstance(actor, User) and actor.is_active and actor.is_superuser)


def require_operator(actor: Actor) -> None:
    if not is_operator(actor):
        raise PermissionDenied("Only an operator may do this.")


def permissions_of(actor: Actor, tenant_id: int) -> frozenset[Permission]:
    """Empty for an outsider. The members of a suspended tenant may only look."""
    if actor is None:
        return frozenset(Permission)
    granted = OPERATOR_PERMISSIONS if is_operator(actor) else frozenset()
    if isinstance(actor, User) and actor.is_active:
        with scope(tenant=tenant_id):
            for role, suspended in Member.objects.filter(user=actor).values_list("role", "tenant__suspended"):
                granted |= {Permission.VIEW} if suspended else PERMISSIONS[role]
    return granted


def require(actor: Actor, tenant_id: int, permission: Permission) -> None:
    granted = permissions_of(actor, tenant_id)
    if not granted:
        raise Http404("Not found.")
    if permission not in granted:
        if Tenant.objects.filter(pk=tenant_id, suspended=True).exists():
            raise PermissionDenied("This tenant is suspended.")
        raise PermissionDenied(f"Your role lacks the permission to {permission}.")


@contextmanager
def acting(actor: Actor, tenant_id: int, permission: Permission) -> Iterator[None]:
    """The frame of a write: authorized, in one transaction, with the tenant in scope."""
    with transaction.atomic(), scope(tenant=tenant_id):
        require(actor, tenant_id, permission)
        yield


def access_tenants(actor: Actor) -> models.QuerySet[Tenant]:
    tenants = Tenant.objects.order_by("name")
    if is_operator(actor):
        return tenants
    if not isinstance(actor, User):
        return tenants.none()
    with scopes_disabled():
        return tenants.filter(pk__in=Member.objects.filter(user=actor).values("tenant"))


def access_tenant(actor: Actor, slug: str, permission: Permission = Permission.VIEW) -> Tenant:
    tenant: Tenant = find_or_404(Tenant.objects.all(), slug=slug)
    require(actor, tenant.pk, permission)
    return tenant


def access_rows(
    actor: Actor, tenant: Tenant, model: type[Row], permission: Permission = Permission.VIEW
) -> models.QuerySet[Row]:
    """The tenant's rows of any app. The queryset stays filtered outside any scope."""
    require(actor, tenant.pk, permission)
    with scope(tenant=tenant):
        return model.objects.all()


def access_row(
    actor: Actor, tenant: Tenant, model: type[Row], permission: Permission = Permission.VIEW, **lookup: object
) -> Row:
    row: Row = find_or_404(access_rows(actor, tenant, model, permission), **lookup)
    return row


def find_or_404(rows: models.QuerySet[Any], **lookup: object) -> Any:
    if any("\0" in str(value) for value in lookup.values()):
        raise Http404("Not found.")
    try:
        return rows.get(**lookup)
    except (rows.model.DoesNotExist, ValidationError, ValueError):  # the last two: not even shaped like an id
        raise Http404("Not found.") from None
