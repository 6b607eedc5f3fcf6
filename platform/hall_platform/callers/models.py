from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models

from hall_platform.tenants.models import TenantOwned


class Caller(TenantOwned):
    """Whoever sends messages and owns the tasks that they start. It outlives its credentials."""

    name = models.CharField(max_length=200)
    all_agents = models.BooleanField(default=False)
    agents = ArrayField(models.CharField(max_length=63), default=list, blank=True, help_text="Slugs of granted agents.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "name"], name="caller_name_is_unambiguous")]

    def __str__(self) -> str:
        return self.name


class ApiKey(TenantOwned):
    caller = models.ForeignKey(Caller, on_delete=models.CASCADE, related_name="keys")
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, null=True, on_delete=models.PROTECT, related_name="+")
