import math

from django.utils import timezone
from django_scopes import scope

from hall_platform.callers.models import ApiKey
from hall_platform.callers.principals import standing_of
from hall_platform.callers.schemes.proof import Proof, Rejected, kept_if_genuine
from hall_platform.digests import digest_of


@kept_if_genuine
def verify(tenant_id: int, secret: str) -> Proof | Rejected:
    with scope(tenant=tenant_id):
        keys = ApiKey.objects.filter(digest=digest_of(secret), revoked_at=None)
        key = keys.select_related("caller__tenant").first()
        if key is None:
            return Rejected("The API key is unknown or revoked. A key works only in its own tenant.")
        if key.status == "active" and key.last_used_on != (today := timezone.now().date()):
            keys.update(last_used_on=today)
    return Proof(standing_of(key.caller, key.created_by_id), key.expires_at.timestamp() if key.expires_at else math.inf)
