"""Re-encrypting everything with the newest key, so that older keys can be dropped."""

from typing import Any

from django.apps import apps
from django.db import models, transaction
from django.dispatch import Signal
from django_scopes import scopes_disabled

from hall_platform.audit.log import record
from hall_platform.encryption import EncryptedTextField

# For ciphertext that is kept elsewhere than in an `EncryptedTextField`. Receivers return how many rows they rewrote.
reencrypting = Signal()

BATCH = 500


def reencrypt_everything() -> int:
    with scopes_disabled():
        count = sum(_reencrypt(model) for model in apps.get_models())
        count += sum(int(rewritten or 0) for _, rewritten in reencrypting.send(None))
    record(None, None, "encryption.rotated", "database", rows=count)
    return count


def _reencrypt(model: type[models.Model]) -> int:
    names = [field.name for field in model._meta.concrete_fields if isinstance(field, EncryptedTextField)]
    if not names:
        return 0
    # Locked, so that a value written meanwhile is not replaced by the one before it.
    rows: models.QuerySet[Any] = model._base_manager.select_for_update(no_key=True).only(*names).order_by("pk")
    count, remaining = 0, rows
    while True:
        with transaction.atomic():
            if not (batch := list(remaining[:BATCH])):
                return count
            count += model._base_manager.bulk_update(batch, names)
        remaining = rows.filter(pk__gt=batch[-1].pk)
