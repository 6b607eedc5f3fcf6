"""Telling a tenant that a published agent has drifted from its card, or has come back to it."""

import logging
from datetime import datetime, timedelta

from django.conf import settings
from django.dispatch import Signal
from django.utils import timezone

from hall_agents.catalog.agents import agent_changed
from hall_agents.catalog.models import Agent
from hall_agents.conformance.report import Report
from hall_platform.audit.log import record
from hall_platform.tenants.models import Tenant

RETRY_INTERVAL = timedelta(minutes=10)

# Sent with `tenant_id`, `subject`, `text` and `link`, inside the transaction that the news is about.
news_for_owners = Signal()

logger = logging.getLogger(__name__)


def next_recheck(report: Report) -> datetime:
    interval: timedelta = settings.RECHECK_INTERVAL
    return timezone.now() + (interval if report.passed else min(interval, RETRY_INTERVAL))


def set_standing(agent: Agent, *, drift: str, halted: str) -> None:
    """Call it with the agent locked."""
    if halted and not agent.halted:
        announce(agent.tenant, agent.slug, "halted", halted)
    elif bool(drift) != bool(agent.drift):
        announce(agent.tenant, agent.slug, "drifted" if drift else "recovered", drift)
    if (drift, halted) != (agent.drift, agent.halted):
        agent.drift, agent.halted = drift, halted
        agent.save(update_fields=["drift", "halted"])
        agent_changed.send(Agent, agent=agent)


def announce(tenant: Tenant, name: str, event: str, reasons: str) -> None:
    """To the audit log, the server's log and the tenant's owners."""
    news = {
        "halted": "takes no new tasks, because its code has changed and fails the gate",
        "drifted": "no longer does what its card says",
        "recovered": "does what its card says again",
    }
    subject = f"{tenant.slug}/{name} {news[event]}"
    record(tenant.pk, None, f"agent.{event}", name, reasons=reasons)
    logger.warning("%s. %s", subject, reasons)
    link = f"{settings.PUBLIC_URL}/t/{tenant.slug}/registry/listings/{name}/"
    news_for_owners.send(Agent, tenant_id=tenant.pk, subject=subject, text=reasons or "Its checks pass.", link=link)
