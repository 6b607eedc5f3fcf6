"""Puts versions at their agents' addresses. The only way there leads through the gate."""

from django.core.exceptions import ValidationError
from django.utils import timezone
from django_scopes import scope

from hall_agents.catalog.agents import agent_changed, create_agent, lock
from hall_agents.catalog.gate.verdicts import GateFailed, Verdict, judge
from hall_agents.catalog.models import Agent, AgentVersion, VersionState
from hall_agents.catalog.standing import next_recheck, set_standing
from hall_agents.catalog.versions import draft_version, read_code
from hall_agents.conformance.report import Report
from hall_platform.audit.log import Actor, record
from hall_platform.tenants.access import Permission, acting, require
from hall_platform.tenants.models import Tenant

__all__ = ["GateFailed", "publish_installed", "publish_version", "retire_agent", "roll_back", "verify_version"]


def verify_version(actor: Actor, version: AgentVersion) -> Report:
    """Runs the gate and keeps its report. A draft that passes becomes verified."""
    require(actor, version.tenant_id, Permission.DEVELOP)
    verdict = judge(version)
    with acting(actor, version.tenant_id, Permission.DEVELOP):
        _keep(actor, version, verdict)
    return verdict.report


def publish_version(actor: Actor, version: AgentVersion) -> Report:
    """Runs the gate, even for a verified version: the code may have changed since. Raises `GateFailed`."""
    report = verify_version(actor, version)
    if not report.passed:
        raise GateFailed(version, report)
    with acting(actor, version.tenant_id, Permission.DEVELOP):
        agent = version.agent
        lock(agent)
        if agent.published_id != version.pk:
            now = timezone.now()
            _replace_published(agent, version)
            AgentVersion.objects.filter(pk=version.pk).update(
                state=VersionState.PUBLISHED, published_at=now, recheck_at=next_recheck(report)
            )
            version.refresh_from_db()
            record(agent.tenant_id, actor, "agent.published", version)
            agent_changed.send(Agent, agent=agent)
    return report


def previous_version(agent: Agent) -> AgentVersion | None:
    """What a rollback would publish: the newest earlier version that has served."""
    with scope(tenant=agent.tenant_id):
        retired = agent.versions.filter(state=VersionState.RETIRED)
        if agent.published is None:
            return retired.order_by("published_at").last()
        return retired.filter(number__lt=agent.published.number).order_by("number").last()


def roll_back(actor: Actor, agent: Agent) -> AgentVersion:
    with acting(actor, agent.tenant_id, Permission.DEVELOP):
        lock(agent)
        version = previous_version(agent)
    if version is None:
        raise ValidationError(f"No earlier version of {agent} has been published.")
    publish_version(actor, version)
    return version


def retire_agent(actor: Actor, agent: Agent) -> None:
    """Nothing answers at its address any more. Its open tasks finish, and its versions are kept."""
    with acting(actor, agent.tenant_id, Permission.DEVELOP):
        lock(agent)
        if agent.published:
            record(agent.tenant_id, actor, "agent.retired", agent.published)
            _replace_published(agent, None)
            agent_changed.send(Agent, agent=agent)


def publish_installed(actor: Actor, tenant: Tenant, name: str) -> Agent:
    """Publishes an installed agent under its own name. Does nothing if it is published and unchanged."""
    with acting(actor, tenant.pk, Permission.DEVELOP):
        agent = Agent.objects.filter(slug=name).first() or create_agent(actor, tenant, name)
        current = agent.published if agent.published and agent.published.source == name else None
        if current and is_unchanged(current):
            return agent
        version = draft_version(actor, agent, kind="python", source=name, settings=current.settings if current else {})
    publish_version(actor, version)
    with scope(tenant=tenant):
        return Agent.objects.select_related("published", "tenant").get(pk=agent.pk)


def is_unchanged(version: AgentVersion) -> bool:
    """Whether the code behind a published version is the code that passed the gate."""
    try:
        code = read_code(version.kind, version.source, version.settings)
    except ValidationError:
        return False
    return code.fingerprint == version.checked_code and not version.agent.halted


def _replace_published(agent: Agent, version: AgentVersion | None) -> None:
    agent.versions.filter(state=VersionState.PUBLISHED).update(state=VersionState.RETIRED, recheck_at=None)
    agent.published, agent.halted, agent.drift = version, "", ""
    agent.save(update_fields=["published", "halted", "drift"])


def _keep(actor: Actor, version: AgentVersion, verdict: Verdict) -> None:
    report, agent = verdict.report, version.agent
    lock(agent)
    version.refresh_from_db(fields=["state", "checked_code", "recheck_at", "published_at"])
    if version.state in (VersionState.DRAFT, VersionState.VERIFIED):
        version.state = VersionState.VERIFIED if report.passed else VersionState.DRAFT
    if version.state == VersionState.PUBLISHED:
        # Only a change of code halts an agent. With the same code, a failure may be that of a service that it uses.
        is_other_code = verdict.code != version.checked_code
        set_standing(agent, drift=report.reasons, halted=report.reasons if is_other_code or agent.halted else "")
        version.recheck_at = next_recheck(report)
    version.report, version.checked_at = report.model_dump(mode="json"), timezone.now()
    version.checked_code = verdict.code if report.passed else version.checked_code
    version.save(update_fields=["state", "report", "checked_at", "checked_code", "recheck_at"])
    action = "version.verified" if report.passed else "version.refused"
    record(version.tenant_id, actor, action, version, result=report.summary, reasons=report.reasons)
