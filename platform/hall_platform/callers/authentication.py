"""Turns what a request presents into the principal that it acts as."""

from django_scopes import scopes_disabled

from hall_platform.caching import cached
from hall_platform.callers.models import ApiKey
from hall_platform.callers.principals import Door, Presented, Principal, Standing, standing_of
from hall_platform.digests import digest_of
from hall_platform.refusals import Unauthenticated

__all__ = ["Door", "Presented", "Principal", "authenticate"]


@cached
def _find_key(tenant_id: int, digest: str) -> Standing | None:
    with scopes_disabled():
        key = ApiKey.objects.filter(digest=digest, tenant_id=tenant_id).first()
        return standing_of(key.caller, key.created_by_id) if key and key.status == "active" else None


async def authenticate(door: Door, presented: Presented) -> Principal:
    """Raises a `Refusal` unless the request may use the agent. Cheap enough for open streams to repeat."""
    standing = await _find_key(door.tenant_id, digest_of(presented.headers.get("x-api-key", "")))
    if standing is None:
        raise Unauthenticated("Send a valid API key in the X-API-Key header.", challenge='ApiKey header="X-API-Key"')
    return standing.admit(door.agent_slug)
