import hashlib
import secrets

from hall_platform.callers.models import ApiKey, Caller
from hall_platform.people.models import User


def digest_of(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def issue_key(actor: User | None, caller: Caller) -> str:
    """Returns a new key, which is never stored and so cannot be shown again."""
    key = f"ahk_{secrets.token_urlsafe(32)}"
    ApiKey(tenant_id=caller.tenant_id, caller=caller, digest=digest_of(key), created_by=actor).save()
    return key
