from django.db import models

from hall_platform.encryption import EncryptedTextField
from hall_platform.tenants.models import TenantOwned
from hall_tasks.store.models import Task


class Credential(TenantOwned):
    """What was supplied for one `ctx.credential`. It is kept until its task ends."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="+")
    key = models.TextField(help_text="The wait that asked for it.")
    secret = EncryptedTextField()

    class Meta:
        # Prevents a second credential from replacing the one that the skill has begun to use.
        constraints = [models.UniqueConstraint(fields=["task", "key"], name="one_credential_per_wait")]
