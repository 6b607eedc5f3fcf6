from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from hall_platform.tenants.models import Tenant, TenantOwned


class Retention(TenantOwned):
    """A tenant with no such row keeps its tasks for good."""

    tenant = models.OneToOneField(Tenant, models.CASCADE, related_name="+")
    days = models.PositiveIntegerField(
        validators=[MinValueValidator(1), MaxValueValidator(3650)], help_text="How long a task is kept after it ends."
    )

    def __str__(self) -> str:
        return f"{self.days} days"
