from django.db import models

from hall_platform.tenants.models import TenantOwned


class AuditEntry(TenantOwned):
    """Who did what, and when."""

    at = models.DateTimeField(auto_now_add=True)
    actor = models.CharField(max_length=300)
    action = models.CharField(max_length=64)
    target = models.CharField(max_length=300)
    details = models.JSONField(default=dict)
