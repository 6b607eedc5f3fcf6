from django.core.validators import RegexValidator
from django.db import models

from hall_platform.encryption import EncryptedTextField
from hall_platform.tenants.models import TenantOwned

validate_name = RegexValidator(r"\A[A-Za-z0-9_][A-Za-z0-9_.-]*\Z", "Use letters, digits, underscores, dots or hyphens.")


class Secret(TenantOwned):
    """A value that a tenant's skills can read, and nobody else."""

    name = models.CharField(max_length=100, validators=[validate_name])
    # Not editable, which keeps it out of every generated form and admin page.
    value = EncryptedTextField(editable=False)
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "name"], name="secret_name_is_unambiguous")]

    def __str__(self) -> str:
        return self.name
