"""Members, their roles and approver groups."""

from collections.abc import Iterable

from django.core.exceptions import ValidationError

from hall_platform.audit.log import Actor, record
from hall_platform.people.models import User
from hall_platform.saving import save_changes, save_valid
from hall_platform.tenants.access import Permission, acting, require_operator
from hall_platform.tenants.models import ApproverGroup, Member, Role, Tenant


def add_member(actor: Actor, tenant: Tenant, user: User, role: str) -> Member:
    """For operators. Owners invite, so that they neither enrol people unasked nor learn who has an account."""
    with acting(actor, tenant.pk, Permission.MANAGE):
        require_operator(actor)
        member = save_valid(Member(tenant=tenant, user=user, role=role))
        record(tenant.pk, actor, "member.added", user, role=role)
        return member


def set_role(actor: Actor, member: Member, role: str) -> None:
    with acting(actor, member.tenant_id, Permission.MANAGE):
        if role != Role.OWNER:
            keep_an_owner(member)
        before = member.role
        save_changes(member, {"role": role}, allowed=["role"])
        record(member.tenant_id, actor, "member.role_changed", member, before=before, after=role)


def remove_member(actor: Actor, member: Member) -> None:
    """Anyone may leave."""
    with acting(actor, member.tenant_id, Permission.VIEW if actor == member.user else Permission.MANAGE):
        keep_an_owner(member)
        record(member.tenant_id, actor, "member.removed", member, role=member.role)
        member.delete()


def keep_an_owner(leaving: Member) -> None:
    # The lock stops two owners from each removing the other.
    tenant = Tenant.objects.select_for_update(no_key=True).get(pk=leaving.tenant_id)
    owners = Member.objects.filter(tenant=tenant, role=Role.OWNER, user__is_active=True)
    if list(owners.values_list("pk", flat=True)[:2]) == [leaving.pk]:
        raise ValidationError(f"{leaving} is the last owner of {tenant}. Make someone else an owner first.")


def create_group(actor: Actor, tenant: Tenant, name: str, members: Iterable[Member] = ()) -> ApproverGroup:
    with acting(actor, tenant.pk, Permission.MANAGE):
        group = save_valid(ApproverGroup(tenant=tenant, name=name))
        record(tenant.pk, actor, "group.created", group, members=_fill(group, members))
        return group


def set_group_members(actor: Actor, group: ApproverGroup, members: Iterable[Member]) -> None:
    with acting(actor, group.tenant_id, Permission.MANAGE):
        record(group.tenant_id, actor, "group.changed", group, members=_fill(group, members))


def _fill(group: ApproverGroup, members: Iterable[Member]) -> list[str]:
    members = list(members)
    if any(member.tenant_id != group.tenant_id for member in members):
        raise ValidationError({"members": "A group can hold only members of its own tenant."})
    group.members.set(members)
    return sorted(map(str, members))


def delete_group(actor: Actor, group: ApproverGroup) -> None:
    with acting(actor, group.tenant_id, Permission.MANAGE):
        record(group.tenant_id, actor, "group.deleted", group)
        group.delete()
