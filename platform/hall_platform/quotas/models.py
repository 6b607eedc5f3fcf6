from django.db import models

from hall_platform.callers.models import Caller
from hall_platform.tenants.models import TenantOwned

LIMITS = ["requests_per_minute", "open_tasks", "open_streams", "stored_bytes"]


class Quota(TenantOwned):
    """Limits for one caller or, with none, for the whole tenant. An empty limit means the default."""

    caller = models.ForeignKey(Caller, null=True, blank=True, on_delete=models.CASCADE, related_name="+")
    requests_per_minute = models.PositiveIntegerField(null=True, blank=True)
    open_tasks = models.PositiveIntegerField(null=True, blank=True)
    open_streams = models.PositiveIntegerField(null=True, blank=True)
    stored_bytes = models.PositiveBigIntegerField(null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["tenant", "caller"], nulls_distinct=False, name="one_quota_per_holder")
        ]

    def __str__(self) -> str:
        return str(self.caller or self.tenant)
