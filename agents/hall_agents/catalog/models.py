import re
from datetime import timedelta

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.core.exceptions import ValidationError
from django.core.validators import URLValidator
from django.db import models

from hall_platform.tenants.models import TenantOwned, validate_slug


def validate_host_name(name: str) -> None:
    if not re.fullmatch(r"([a-z0-9][a-z0-9-]{0,62}\.)+[a-z][a-z0-9-]{0,62}", name):
        raise ValidationError("Give a host name in lower case, with no scheme, port or path: expenses.example.com.")
    if name in settings.ALLOWED_HOSTS:
        raise ValidationError("That is the platform's own host name.")


def validate_timeout(timeout: timedelta) -> None:
    if not timedelta(0) < timeout <= timedelta(days=3650):
        raise ValidationError("Give a time of more than nothing and at most ten years, or none.")


class Agent(TenantOwned):
    """An address in a tenant. What answers there is its published version."""

    slug = models.CharField(max_length=63, validators=[validate_slug])
    published = models.ForeignKey(
        "AgentVersion", null=True, blank=True, editable=False, on_delete=models.SET_NULL, related_name="+"
    )
    access = models.JSONField(default=dict, blank=True, help_text="The credentials that the agent accepts.")
    serves_jsonrpc = models.BooleanField("JSON-RPC", default=True, help_text="0.3 clients need this binding.")
    serves_http_json = models.BooleanField("HTTP+JSON", default=True)
    serves_grpc = models.BooleanField("gRPC", default=True)
    streaming = models.BooleanField(default=True)
    push_notifications = models.BooleanField(default=True)
    host_name = models.CharField(
        max_length=253,
        blank=True,
        validators=[validate_host_name],
        help_text="A name of the agent's own, such as expenses.example.com, that points at this server.",
    )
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
        null=True,
        blank=True,
        default=timedelta(days=30),
        validators=[validate_timeout],
        help_text="How long a question with no deadline stays open.",
    )
    task_timeout = models.DurationField(
        null=True, blank=True, validators=[validate_timeout], help_text="A task still open after this long fails."
    )
    skills_needing_approval = ArrayField(models.CharField(max_length=200), default=list, blank=True)
    approval_group = models.CharField(max_length=63, blank=True, help_text="Who approves those skills.")
    provider_name = models.CharField(max_length=200, blank=True, help_text="The organization that the card names.")
    provider_url = models.CharField(
        max_length=200,
        blank=True,
        validators=[URLValidator(["https", "http"])],
        help_text="That organization's website.",
    )
    card_needs_credential = models.BooleanField(default=False, help_text="Only the agent's callers may read its card.")
    halted = models.TextField(blank=True, editable=False, help_text="Why the agent takes no new tasks, if so.")
    drift = models.TextField(blank=True, editable=False, help_text="What the last recheck found wrong, if anything.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["tenant", "slug"],
                name="one_agent_per_address",
                violation_error_message="An agent with this name already exists.",
            ),
            models.UniqueConstraint(
                fields=["host_name"],
                condition=~models.Q(host_name=""),
                name="one_agent_per_host_name",
                violation_error_message="Another agent has that host name.",
            ),
            models.CheckConstraint(
                condition=models.Q(serves_jsonrpc=True) | models.Q(serves_http_json=True) | models.Q(serves_grpc=True),
                name="agent_is_reachable",
                violation_error_message="Leave at least one binding on.",
            ),
        ]

    def __str__(self) -> str:
        return self.slug


class VersionState(models.TextChoices):
    DRAFT = "draft"
    VERIFIED = "verified"
    PUBLISHED = "published"
    RETIRED = "retired"


class AgentVersion(TenantOwned):
    """Settings and a description that never change, so that a task finishes on those it started with."""

    agent = models.ForeignKey(Agent, on_delete=models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    kind = models.CharField(max_length=32, default="python")
    source = models.CharField(max_length=200, blank=True, help_text="For a Python agent, the installed agent's name.")
    settings = models.JSONField(default=dict, blank=True)
    manifest = models.JSONField(help_text="The part of the card that comes from the agent itself.")
    created_at = models.DateTimeField(auto_now_add=True)

    state = models.CharField(max_length=16, choices=VersionState, default=VersionState.DRAFT, editable=False)
    report = models.JSONField(null=True, blank=True, editable=False, help_text="What the gate last found.")
    checked_at = models.DateTimeField(null=True, blank=True, editable=False)
    checked_code = models.CharField(max_length=64, blank=True, editable=False, help_text="The code that last passed.")
    recheck_at = models.DateTimeField(null=True, blank=True, editable=False, db_index=True)
    published_at = models.DateTimeField(null=True, blank=True, editable=False)

    class Meta:
        verbose_name = "card version"
        constraints = [
            models.UniqueConstraint(fields=["agent", "number"], name="version_number_is_unambiguous"),
            models.UniqueConstraint(
                fields=["agent"], condition=models.Q(state="published"), name="one_published_version"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.agent} v{self.number}"


class Trial(TenantOwned):
    """A run of the gate. While it lasts, its version answers at an unlisted address, and its webhook takes posts."""

    address = models.CharField(max_length=63, unique=True)
    version = models.ForeignKey(AgentVersion, null=True, on_delete=models.CASCADE, related_name="+")
    expires_at = models.DateTimeField()


class TrialDelivery(TenantOwned):
    """A request to a trial's webhook. Any web process may take it, so it reaches the gate through here."""

    trial = models.ForeignKey(Trial, on_delete=models.CASCADE, related_name="deliveries")
    hook = models.CharField(max_length=32)
    authorization = models.BinaryField()
    body = models.BinaryField()
