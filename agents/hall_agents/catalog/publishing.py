"""Puts agents at their addresses."""

from django.db import transaction
from django.db.models import Max
from django_scopes import scope

from hall_agents.catalog.kinds import build_agent
from hall_agents.catalog.models import Agent, AgentVersion
from hall_platform.audit.log import Actor, record
from hall_platform.tenants.models import Tenant


def publish_installed(actor: Actor, tenant: Tenant, name: str) -> Agent:
    """Publishes an installed agent under its own name. Does nothing if it is published and unchanged."""
    manifest = build_agent("python", name, {}).manifest()
    with scope(tenant=tenant), transaction.atomic():
        agent, _ = Agent.objects.select_for_update().get_or_create(tenant=tenant, slug=name)
        current = agent.published
        if current is None or current.manifest != manifest:
            number = (agent.versions.aggregate(last=Max("number"))["last"] or 0) + 1
            agent.published = AgentVersion.objects.create(
                tenant=tenant,
                agent=agent,
                number=number,
                source=name,
                settings=current.settings if current else {},
                manifest=manifest,
            )
            agent.save(update_fields=["published"])
            record(tenant.pk, actor, "agent.published", agent.published)
    return agent
