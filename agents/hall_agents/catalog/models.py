from datetime import timedelta

from django.contrib.postgres.fields import ArrayField
from django.db import models

from hall_platform.tenants.models import TenantOwned, validate_slug


class Agent(TenantOwned):
    """An address in a tenant. What answers there is its published version."""

    slug = models.CharField(max_length=63, validators=[validate_slug])
    published = models.ForeignKey("AgentVersion", null=True, blank=True, on_delete=models.SET_NULL, related_name="+")
    access = models.JSONField(default=dict, blank=True, help_text="The credentials that the agent accepts.")
    queue = models.CharField(
        max_length=63, default="default", validators=[validate_slug], help_text="Only this queue's workers run it."
    )
    max_running = models.PositiveIntegerField(
        null=True, blank=True, help_text="The most tasks that may run at once, over all workers."
    )
    recognise_repeats = models.BooleanField(
        default=True, help_text="A message sent twice returns the first task instead of starting another."
    )
    question_timeout = models.DurationField(
        null=True, blank=True, default=timedelta(days=30), help_text="How long a question with no deadline stays open."
    )
    task_timeout = models.DurationField(null=True, blank=True, help_text="A task still open after this long fails.")
    skills_needing_approval = ArrayField(models.CharField(max_length=200), default=list, blank=True)
    approval_group = models.CharField(max_length=63, blank=True, help_text="Who approves those skills.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "slug"], name="one_agent_per_address")]

    def __str__(self) -> str:
        return self.slug


class AgentVersion(TenantOwned):
    """Settings and a description that never change, so that a task finishes on those it started with."""

    agent = models.ForeignKey(Agent, on_delete=models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    kind = models.CharField(max_length=32, default="python")
    source = models.CharField(max_length=200, blank=True, help_text="For a Python agent, the installed agent's name.")
    settings = models.JSONField(default=dict, blank=True)
    manifest = models.JSONField(help_text="The part of the card that comes from the agent itself.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "number"], name="version_number_is_unambiguous")]

    def __str__(self) -> str:
        return f"{self.agent} v{self.number}"
