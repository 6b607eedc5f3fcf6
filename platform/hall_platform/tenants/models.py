from typing import ClassVar, Self

from django.conf import settings
from django.core.validators import RegexValidator
from django.db import models
from django_scopes import ScopedManager

# A slug stands in paths, in host names and on either side of the dot in gRPC's `tenant.agent`.
SLUG_PATTERN = r"[a-z0-9][a-z0-9_-]{0,62}"
validate_slug = RegexValidator(
    rf"\A{SLUG_PATTERN}\Z", "Use up to 63 lower-case letters, digits, hyphens or underscores."
)


class Tenant(models.Model):
    """A team, and the boundary around its agents, callers and tasks."""

    slug = models.CharField(max_length=63, unique=True, validators=[validate_slug])
    name = models.CharField(max_length=200)
    suspended = models.BooleanField(default=False)
    max_running = models.PositiveIntegerField(
        null=True, blank=True, help_text="The most tasks that may run at once, over all workers."
    )
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name


class TenantOwned(models.Model):
    """A row of one tenant. Querying it raises unless `scope(tenant=…)` or `scopes_disabled()` is in force."""

    tenant = models.ForeignKey(Tenant, on_delete=models.CASCADE, related_name="+")

    objects: ClassVar[models.Manager[Self]] = ScopedManager(tenant="tenant")

    class Meta:
        abstract = True


class Role(models.TextChoices):
    OWNER = "owner"
    DEVELOPER = "developer"
    APPROVER = "approver"
    VIEWER = "viewer"


class Member(TenantOwned):
    """A person's place in a tenant."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="+")
    role = models.CharField(max_length=16, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "user"], name="one_role_per_tenant")]

    def __str__(self) -> str:
        return str(self.user)


class ApproverGroup(TenantOwned):
    """The members whom a skill names with `ctx.approve(group=…)`."""

    name = models.CharField(max_length=63, validators=[validate_slug])
    members = models.ManyToManyField(Member, related_name="groups", blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["tenant", "name"],
                name="group_name_is_unambiguous",
                violation_error_message="A group with this name already exists.",
            )
        ]

    def __str__(self) -> str:
        return self.name


class Invitation(TenantOwned):
    """An offer of membership. It is deleted once accepted or withdrawn."""

    email = models.EmailField()
    role = models.CharField(max_length=16, choices=Role)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    invited_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, null=True, blank=True, on_delete=models.CASCADE, related_name="+"
    )
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.email
