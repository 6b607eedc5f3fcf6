from django.core.serializers.json import DjangoJSONEncoder
from django.db import models

from hall_platform.tenants.models import Tenant, TenantOwned


class ActorKind(models.TextChoices):
    PERSON = "person"
    CALLER = "caller"
    SYSTEM = "system"


class AuditEntry(TenantOwned):
    """Who did what, and when. The database refuses to change or remove an entry while its tenant exists."""

    # With no tenant, an entry is the operator's: a tenant's deletion, or a sign-in by someone who is in none.
    tenant = models.ForeignKey(Tenant, null=True, on_delete=models.CASCADE, related_name="+", db_index=False)  # type: ignore[assignment]
    at = models.DateTimeField(auto_now_add=True)
    actor = models.CharField(max_length=300)
    actor_kind = models.CharField(max_length=8, choices=ActorKind, default=ActorKind.SYSTEM)
    action = models.CharField(max_length=64)
    target = models.CharField(max_length=300)
    details = models.JSONField(default=dict, encoder=DjangoJSONEncoder)

    class Meta:
        verbose_name_plural = "audit entries"
        indexes = [models.Index(fields=["tenant", "-id"], name="audit_newest_first")]

    def __str__(self) -> str:
        return f"{self.actor}: {self.action} {self.target}"
