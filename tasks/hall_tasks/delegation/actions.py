"""Granting an agent to another tenant, and reading a task's tree."""

from dataclasses import dataclass
from uuid import UUID

from django.core.exceptions import ValidationError
from django_scopes import scope

from hall_agents.catalog.models import Agent
from hall_platform.audit.log import Actor, record
from hall_platform.saving import save_valid
from hall_platform.tenants.access import Permission, acting, require
from hall_platform.tenants.models import Tenant, validate_slug
from hall_tasks.delegation.models import Grant, Link
from hall_tasks.delegation.rights import MAX_DEPTH
from hall_tasks.store.models import Task

_MOST_SHOWN = 200


def grant_agent(actor: Actor, agent: Agent, grantee_slug: str) -> Grant:
    with acting(actor, agent.tenant_id, Permission.MANAGE):
        validate_slug(grantee_slug := grantee_slug.strip().lower())
        grantee = Tenant.objects.filter(slug=grantee_slug).exclude(pk=agent.tenant_id).first()
        if grantee is None:
            raise ValidationError(f"There is no other tenant named {grantee_slug}.")
        grant = save_valid(Grant(tenant_id=agent.tenant_id, agent=agent, grantee=grantee))
        record(agent.tenant_id, actor, "agent.granted", grant)
        return grant


def revoke_grant(actor: Actor, grant: Grant) -> None:
    with acting(actor, grant.tenant_id, Permission.MANAGE):
        record(grant.tenant_id, actor, "grant.revoked", grant)
        grant.delete()


@dataclass(frozen=True)
class Node:
    depth: int
    agent: str
    state: str
    task_id: UUID | None  # None for a task that is another tenant's, or an outside agent's


def task_tree(actor: Actor, task: Task) -> list[Node]:
    """The tree that the task is in, top down, as far as it lies in the task's tenant. Empty if it stands alone."""
    require(actor, task.tenant_id, Permission.VIEW)
    with scope(tenant=task.tenant_id):
        root = task
        for _ in range(MAX_DEPTH):
            above = (
                Link.objects.filter(child_id=str(root.pk), endpoint__isnull=True)
                .select_related("parent__agent")
                .first()
            )
            if above is None:
                break
            root = above.parent
        below: dict[UUID, list[Link]] = {}
        own = {str(root.pk): root}
        level = [root.pk]
        while level and (links := list(Link.objects.filter(parent__in=level).order_by("created_at")[:_MOST_SHOWN])):
            for link in links:
                below.setdefault(link.parent_id, []).append(link)
            children = Task.objects.filter(pk__in=[link.child_id for link in links if link.is_hosted_child])
            own |= {str(child.pk): child for child in children}
            level = [child.pk for child in children]

    def nodes(task_id: UUID, depth: int) -> list[Node]:
        found = []
        for link in below.get(task_id, ()):
            child = own.get(link.child_id) if link.is_hosted_child else None
            name = link.agent.removeprefix(f"{task.tenant.slug}/")
            found.append(Node(depth, name, child.state if child else link.state, child.pk if child else None))
            found += nodes(child.pk, depth + 1) if child else []
        return found

    return [Node(0, root.agent.slug, root.state, root.pk), *nodes(root.pk, 1)] if below else []
