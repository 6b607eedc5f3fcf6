"""What people are asked, and what they said. An approval opens and closes under its task's lock, with its wait."""

from functools import cached_property
from typing import Any

import msgspec
from django.conf import settings
from django.db import models
from django.db.models import Q

from agenthall.journal import Kind
from hall_agents.catalog.models import Agent
from hall_platform.encryption import EncryptedTextField
from hall_platform.tenants.models import TenantOwned
from hall_tasks.store.models import Task


class ApprovalKind(models.TextChoices):
    APPROVAL = Kind.APPROVAL.value, "Approval"
    FORM = Kind.FORM.value, "Question"


class ApprovalStatus(models.TextChoices):
    OPEN = "open"
    APPROVED = "approved"
    DENIED = "denied"
    ANSWERED = "answered"
    EXPIRED = "expired"
    WITHDRAWN = "withdrawn"


class Approval(TenantOwned):
    """A request for a decision, or a question put to a group."""

    id = models.UUIDField(primary_key=True, help_text="Also the key of the task's wait.")
    task = models.ForeignKey(Task, models.CASCADE, related_name="+")
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+")
    requester = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    kind = models.TextField(choices=ApprovalKind)
    title = models.TextField()
    # Both are JSON as text, because jsonb refuses NUL and rewrites numbers.
    request_json = models.TextField(help_text="As the skill made it.")
    details_json = models.TextField(help_text="With the latest edits, or the answer.")
    revision = models.PositiveIntegerField(default=1, help_text="Goes up with each edit.")

    group = models.TextField(blank=True, help_text="Blank for the tenant's owners and approvers.")
    quorum = models.PositiveIntegerField()
    confirm = models.BooleanField(help_text="The requester alone decides.")
    escalate_to = models.TextField(blank=True)
    escalate_at = models.DateTimeField(null=True)
    escalated = models.BooleanField(default=False)

    status = models.TextField(choices=ApprovalStatus, default=ApprovalStatus.OPEN)
    announced = models.BooleanField(default=False)
    stuck = models.BooleanField(default=False, help_text="Too few people could decide it.")
    created_at = models.DateTimeField()
    expires_at = models.DateTimeField(null=True)
    closed_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["tenant", "created_at"], name="approval_open", condition=Q(status="open")),
            models.Index(fields=["tenant", "created_at"], name="approval_by_tenant"),
            models.Index(fields=["tenant", "closed_at"], name="approval_tenant_history"),
            models.Index(fields=["closed_at"], name="approval_history"),
            models.Index(
                fields=["created_at"], name="approval_unannounced", condition=Q(status="open", announced=False)
            ),
            models.Index(
                fields=["escalate_at"], name="approval_escalation", condition=Q(status="open", escalated=False)
            ),
        ]
        constraints = [
            # Prevents an approval that is in neither the inbox nor the history, or in both.
            models.CheckConstraint(
                condition=Q(status="open", closed_at=None) | (~Q(status="open") & Q(closed_at__isnull=False)),
                name="approval_is_open_or_closed",
            )
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return f"/inbox/{self.pk}/"

    @property
    def link(self) -> str:
        return settings.PUBLIC_URL + self.get_absolute_url()

    @property
    def is_open(self) -> bool:
        return self.status == ApprovalStatus.OPEN

    @property
    def is_question(self) -> bool:
        return self.kind == ApprovalKind.FORM

    @property
    def groups(self) -> list[str]:
        """The groups that may decide now."""
        return [name for name in (self.group, self.escalate_to if self.escalated else "") if name]

    @property
    def details(self) -> Any:
        return msgspec.json.decode(self.details_json)

    @cached_property
    def request(self) -> dict[str, Any]:
        return msgspec.json.decode(self.request_json, type=dict[str, Any])

    @property
    def editable(self) -> list[str]:
        return list(self.request.get("editable", ()))

    @property
    def schema(self) -> dict[str, Any] | None:
        """Describes the answer to a question, or an object that holds the editable fields."""
        return self.request.get("schema")


class Verdict(models.TextChoices):
    APPROVED = "approved"
    DENIED = "denied"
    ANSWERED = "answered"


class Vote(TenantOwned):
    approval = models.ForeignKey(Approval, models.CASCADE, related_name="votes", db_index=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    revision = models.PositiveIntegerField(help_text="It counts only for these values.")
    verdict = models.TextField(choices=Verdict)
    comment = models.TextField(blank=True)
    edits_json = models.TextField(default="{}", help_text="For each edited field, its value before and after.")
    at = models.DateTimeField()

    class Meta:
        ordering = ["id"]
        constraints = [
            # Prevents one person from making up a quorum.
            models.UniqueConstraint(fields=["approval", "revision", "user", "verdict"], name="one_vote_each")
        ]

    def __str__(self) -> str:
        return f"{self.user} {self.verdict}"

    @property
    def edits(self) -> dict[str, dict[str, Any]]:
        return msgspec.json.decode(self.edits_json, type=dict[str, dict[str, Any]])


class ChatHook(TenantOwned):
    """Where a tenant's announcements are posted. Whoever knows the address can post there, so it is a secret."""

    url = EncryptedTextField()
    host = models.TextField()
    fault = models.TextField(blank=True, help_text="Why the last post failed.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant"], name="one_chat_hook_per_tenant")]

    def __str__(self) -> str:
        return self.host


class Notice(TenantOwned):
    """An announcement that is still to be sent. It is deleted once it has been."""

    email = models.TextField(blank=True, help_text="Blank for the tenant's chat.")
    subject = models.TextField()
    text = models.TextField()
    link = models.TextField()
    about = models.UUIDField(null=True, help_text="An approval. Once that closes, this is no longer news.")
    due_at = models.DateTimeField(db_index=True)
    tries = models.PositiveSmallIntegerField(default=0)

    def __str__(self) -> str:
        return self.subject
