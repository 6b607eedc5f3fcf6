"""Finds the agent that answers at an address."""

from dataclasses import dataclass

from django_scopes import scopes_disabled

from hall_agents.catalog.models import Agent, AgentVersion
from hall_platform.caching import cached
from hall_platform.callers.authentication import Door
from hall_platform.callers.policy import AccessPolicy


@dataclass(frozen=True, slots=True)
class Served:
    """One version of an agent, ready to take requests. Its rows are loaded, so reading them makes no query."""

    agent: Agent
    version: AgentVersion
    door: Door

    @property
    def path(self) -> str:
        return f"/a2a/{self.door.tenant_slug}/{self.door.agent_slug}"


def serve(agent: Agent, version: AgentVersion) -> Served:
    policy = AccessPolicy.model_validate(agent.access)
    return Served(agent, version, Door(agent.tenant_id, agent.tenant.slug, agent.slug, policy))


@cached
def find_served(tenant_slug: str, agent_slug: str) -> Served | None:
    with scopes_disabled():
        agents = Agent.objects.select_related("tenant", "published")
        agent = agents.filter(tenant__slug=tenant_slug, slug=agent_slug).first()
    return serve(agent, agent.published) if agent and agent.published else None
