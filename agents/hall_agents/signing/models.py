from django.db import models

from hall_platform.encryption import EncryptedTextField
from hall_platform.tenants.models import TenantOwned


class SigningKey(TenantOwned):
    """Signs a tenant's cards. After a rotation the old key signs beside the new one, until it retires."""

    kid = models.CharField("key id", max_length=64, unique=True, editable=False)
    private_key = EncryptedTextField(editable=False)
    public_key = models.JSONField(editable=False)
    created_at = models.DateTimeField(auto_now_add=True)
    retires_at = models.DateTimeField(null=True, editable=False)

    class Meta:
        constraints = [
            # Prevents two processes from each making a tenant's first key.
            models.UniqueConstraint(fields=["tenant"], condition=models.Q(retires_at=None), name="one_current_key")
        ]

    def __str__(self) -> str:
        return self.kid
