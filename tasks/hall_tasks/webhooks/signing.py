"""Standard Webhooks signatures. Each caller has a secret of its own, so no receiver can forge another's deliveries."""

import base64
import hmac
import secrets
import time

from django.utils import timezone
from django_scopes import scope

from hall_platform.caching import cached
from hall_platform.callers.models import Caller
from hall_tasks.webhooks.models import SigningSecret

_PREFIX = "whsec_"


def new_secret() -> str:
    return _PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def secret_of(tenant_id: int, caller_id: int) -> SigningSecret:
    with scope(tenant=tenant_id):
        defaults = {"secret": new_secret}
        return SigningSecret.objects.get_or_create(tenant_id=tenant_id, caller_id=caller_id, defaults=defaults)[0]


@cached
def keys_of(tenant_id: int, caller_id: int) -> list[bytes]:
    """None at all for a caller that has been shut out."""
    with scope(tenant=tenant_id):
        if not Caller.objects.filter(pk=caller_id, disabled=False).exists():
            return []
    row = secret_of(tenant_id, caller_id)
    overlapping = [row.previous] if row.previous_until and row.previous_until > timezone.now() else []
    return [base64.b64decode(secret.removeprefix(_PREFIX)) for secret in (row.secret, *overlapping)]


def signed_headers(keys: list[bytes], delivery_id: str, body: bytes) -> dict[str, str]:
    timestamp = str(int(time.time()))
    content = f"{delivery_id}.{timestamp}.".encode() + body
    signatures = [f"v1,{base64.b64encode(hmac.digest(key, content, 'sha256')).decode()}" for key in keys]
    return {"webhook-id": delivery_id, "webhook-timestamp": timestamp, "webhook-signature": " ".join(signatures)}
