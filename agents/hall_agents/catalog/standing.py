"""Telling a tenant that a published agent has drifted from its card, or has come back to it."""

import logging
from datetime import datetime, timedelta

from django.conf import settings
from django.core.mail import send_mass_mail
from django.db import transaction
from django.utils import timezone

from hall_agents.catalog.agents import agent_changed
from hall_agents.catalog.models import Agent
from hall_agents.conformance.report import Report
from hall_platform.audit.log import record
from hall_platform.tenants.models import Member, Role, Tenant

RETRY_INTERVAL = timedelta(minutes=10)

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
    """To the audit log, the server's log and, after the commit, the tenant's owners and developers."""
    news = {
        "halted": "takes no new tasks, because its code has changed and fails the gate",
        "drifted": "no longer does what its card says",
        "recovered": "does what its card says again",
    }
    subject = f"{tenant.slug}/{name} {news[event]}"
    record(tenant.pk, None, f"agent.{event}", name, reasons=reasons)
    logger.warning("%s. %s", subject, reasons)
    members = Member.objects.filter(role__in=[Role.OWNER, Role.DEVELOPER], user__is_active=True).exclude(user__email="")
    mails = [
        (subject, f"{subject}.\n\n{reasons}\n", None, [to]) for to in members.values_list("user__email", flat=True)
    ]
    transaction.on_commit(lambda: send_mass_mail(mails), robust=True)
