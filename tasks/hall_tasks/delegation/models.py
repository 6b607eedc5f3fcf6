from django.db import models
from django.db.models import Q

from hall_agents.catalog.models import Agent
from hall_platform.tenants.models import Tenant, TenantOwned
from hall_tasks.store.models import Task


class Link(TenantOwned):
    """One call from a task to another agent, and what is known of the child task. It is the parent's tenant's."""

    id = models.UUIDField(primary_key=True)  # the same on every replay, so a call has one child
    parent = models.ForeignKey(Task, models.CASCADE, related_name="+")
    agent = models.TextField(help_text="As `tenant/slug`, or the name of a remote agent's service.")
    endpoint = models.JSONField(null=True, help_text="Only an outside agent has one.")
    subject = models.TextField(help_text="Whom the call is made for.")
    actors = models.JSONField(help_text="The agents that it came through.")
    created_at = models.DateTimeField(auto_now_add=True)

    child_id = models.TextField(blank=True, db_index=True)
    context_id = models.TextField(blank=True)
    state = models.TextField(blank=True)
    reply = models.TextField(blank=True, help_text="The ended task, as JSON, if the send itself returned it.")
    message_id = models.TextField(blank=True, help_text="The last message to an outside agent.")
    delivered = models.BooleanField(default=False)

    wait_key = models.TextField(blank=True)
    seen = models.TextField(blank=True, help_text="The mark of the last status that the parent knows.")
    check_at = models.DateTimeField(null=True)
    changed_at = models.DateTimeField(auto_now_add=True)
    failing_since = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["check_at"], name="link_due", condition=Q(check_at__isnull=False))]

    def __str__(self) -> str:
        return self.agent

    @property
    def is_hosted_child(self) -> bool:
        return self.endpoint is None and bool(self.child_id)


class Grant(TenantOwned):
    """Lets another tenant's tasks delegate to one of this tenant's agents."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    grantee = models.ForeignKey(Tenant, models.CASCADE, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "grantee"], name="granted_once")]

    def __str__(self) -> str:
        return f"{self.agent} to {self.grantee.slug}"
