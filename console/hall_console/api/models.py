from django.conf import settings
from django.db import models
from django.utils import timezone


class Reach(models.TextChoices):
    """Each includes those before it. None goes beyond the person's own roles."""

    READ = "read", "Read"
    MANAGE = "manage", "Read and change"
    DECIDE = "decide", "Read, change, and decide approvals in my name"


class PersonalToken(models.Model):
    """Lets a program use the management API as a person."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    name = models.CharField(max_length=100)
    reach = models.CharField(max_length=8, choices=Reach)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    hint = models.CharField(max_length=16, editable=False, help_text="The token's first characters.")
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    expires_at = models.DateTimeField()
    last_used_on = models.DateField(null=True, blank=True, editable=False)

    def __str__(self) -> str:
        return f"{self.name} ({self.hint}…)"

    @property
    def status(self) -> str:
        return "active" if self.expires_at > timezone.now() else "expired"

    def reaches(self, needed: Reach) -> bool:
        return Reach.values.index(self.reach) >= Reach.values.index(needed)
