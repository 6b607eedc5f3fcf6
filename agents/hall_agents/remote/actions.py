"""Putting a team's own A2A service behind an agent's address."""

from hall_agents.catalog.gate.verdicts import GateFailed
from hall_agents.catalog.models import Agent, AgentVersion
from hall_agents.catalog.versions import draft_version
from hall_agents.registry.models import OutsideAgent
from hall_agents.registry.outside import check_address, examine
from hall_platform.audit.log import Actor
from hall_platform.tenants.access import Permission, require


def draft_remote_version(
    actor: Actor, agent: Agent, card_url: str, *, secret: str = "", secret_is_token: bool = False, sample: str = ""
) -> AgentVersion:
    """Tests the service against its own card, which the draft then pins. Call it outside a transaction."""
    require(actor, agent.tenant_id, Permission.DEVELOP)
    settings = {"card_url": card_url.strip(), "secret": secret, "secret_is_token": secret_is_token, "sample": sample}
    service = OutsideAgent(tenant_id=agent.tenant_id, slug=agent.slug, **settings)
    check_address(service)
    report = examine(service)
    if not report.passed:
        raise GateFailed(card_url, report)
    return draft_version(actor, agent, kind="remote", source=agent.slug, settings=settings | {"card": report.card})
