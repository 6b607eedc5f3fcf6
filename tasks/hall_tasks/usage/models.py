from django.db import models

from hall_agents.catalog.models import Agent
from hall_platform.callers.models import Caller
from hall_platform.tenants.models import TenantOwned


class DailyUsage(TenantOwned):
    """The tasks that an agent accepted on one day (UTC), and what has become of them. It outlives those tasks."""

    agent = models.ForeignKey(Agent, on_delete=models.CASCADE, related_name="+")
    day = models.DateField()
    tasks = models.PositiveBigIntegerField(default=0)
    completed = models.PositiveBigIntegerField(default=0)
    failed = models.PositiveBigIntegerField(default=0)
    stored_bytes = models.PositiveBigIntegerField(default=0)

    class Meta:
        verbose_name_plural = "daily usage"
        constraints = [models.UniqueConstraint(fields=["agent", "day"], name="one_usage_per_day")]

    def __str__(self) -> str:
        return f"{self.agent} on {self.day}"


class StoredBytes(TenantOwned):
    """What a caller's tasks, with those of its tokens' users, held at the last count."""

    caller = models.OneToOneField(Caller, on_delete=models.CASCADE, related_name="+")
    size = models.PositiveBigIntegerField()
