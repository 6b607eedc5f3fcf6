"""Finds the agent that answers at an address."""

from dataclasses import dataclass

from django.db.models.functions import Now
from django_scopes import scopes_disabled

from hall_agents.catalog.models import Agent, AgentVersion, Trial
from hall_platform.caching import kept
from hall_platform.callers.authentication import Door
from hall_platform.callers.policy import AccessPolicy

TRIAL_PREFIX = "trial-"


@dataclass(frozen=True, slots=True)
class Served:
    """One version of an agent, ready to take requests. Its rows are loaded, so reading them makes no query."""

    agent: Agent
    version: AgentVersion
    door: Door
    trial: bool = False  # it is on trial before the gate, at an unlisted address

    @property
    def path(self) -> str:
        return f"/a2a/{self.door.tenant_slug}/{self.door.agent_slug}"


def serve(agent: Agent, version: AgentVersion) -> Served:
    policy = AccessPolicy.model_validate(agent.access)
    return Served(agent, version, Door(agent.tenant_id, agent.tenant.slug, agent.slug, policy))


@kept(lambda served, *_: served.door.tenant_id if served and not served.trial else None)
def find_served(tenant_slug: str, agent_slug: str) -> Served | None:
    with scopes_disabled():
        if agent_slug.startswith(TRIAL_PREFIX) and (on_trial := _find_trial(tenant_slug, agent_slug)):
            return on_trial
        agents = Agent.objects.select_related("tenant", "published")
        agent = agents.filter(tenant__slug=tenant_slug, slug=agent_slug).first()
    return serve(agent, agent.published) if agent and agent.published else None


def _find_trial(tenant_slug: str, address: str) -> Served | None:
    trials = Trial.objects.select_related("version__agent__tenant")
    trial = trials.filter(tenant__slug=tenant_slug, address=address, expires_at__gt=Now()).first()
    if trial is None or trial.version is None:
        return None
    agent = trial.version.agent
    # The gate can make itself an API key, but no token or certificate of the tenant's own issuers.
    policy = AccessPolicy.model_validate(agent.access | {"api_key": True})
    return Served(agent, trial.version, Door(agent.tenant_id, tenant_slug, address, policy), trial=True)
