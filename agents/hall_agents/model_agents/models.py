from django.db import models

from hall_agents.catalog.models import Agent
from hall_platform.tenants.models import TenantOwned


class TokenUse(TenantOwned):
    """One request that reached a model. It outlives its task, as the provider's bill does."""

    id = models.UUIDField(primary_key=True)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+", db_index=False)
    task_id = models.UUIDField()
    day = models.DateField(help_text="In UTC.")
    model = models.CharField(max_length=200)
    input_tokens = models.PositiveIntegerField()
    output_tokens = models.PositiveIntegerField()
    estimated = models.BooleanField(help_text="The provider gave no count, or its reply was cut off.")

    class Meta:
        indexes = [models.Index(fields=["agent", "day"], name="tokens_by_day")]

    def __str__(self) -> str:
        return f"{self.input_tokens} + {self.output_tokens} tokens of {self.model}"
