"""Making, pausing and deleting schedules. None can be edited, so nobody can put words in another's request."""

from django.core.exceptions import ValidationError
from django.utils import timezone

from hall_agents.catalog.models import Agent
from hall_platform.audit.log import Actor, record
from hall_platform.people.models import User
from hall_platform.saving import save_valid
from hall_platform.tenants.access import Permission, acting
from hall_tasks.schedules.models import Schedule


def create_schedule(
    actor: User, agent: Agent, cron: str, message: str, *, time_zone: str = "UTC", skill: str = ""
) -> Schedule:
    with acting(actor, agent.tenant_id, Permission.DEVELOP):
        if skill and agent.published and skill not in (skills := agent.published.manifest["skills"]):
            raise ValidationError({"skill": f"The agent's skills are {', '.join(skills)}."})
        fields = {"cron": " ".join(cron.split()), "time_zone": time_zone.strip(), "message": message, "skill": skill}
        schedule = save_valid(Schedule(tenant_id=agent.tenant_id, agent=agent, created_by=actor, **fields))
        schedule.next_at = schedule.next_after(timezone.now())
        schedule.save(update_fields=["next_at"])
        record(agent.tenant_id, actor, "schedule.created", schedule)
        return schedule


def set_paused(actor: Actor, schedule: Schedule, paused: bool) -> None:
    with acting(actor, schedule.tenant_id, Permission.DEVELOP):
        schedule.next_at = None if paused else schedule.next_at or schedule.next_after(timezone.now())
        schedule.save(update_fields=["next_at"])
        record(schedule.tenant_id, actor, "schedule.paused" if paused else "schedule.resumed", schedule)


def delete_schedule(actor: Actor, schedule: Schedule) -> None:
    with acting(actor, schedule.tenant_id, Permission.DEVELOP):
        record(schedule.tenant_id, actor, "schedule.deleted", schedule)
        schedule.delete()
