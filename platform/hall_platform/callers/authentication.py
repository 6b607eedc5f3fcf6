"""Turns what a request presents into the principal that it acts as."""

from collections.abc import Mapping
from dataclasses import dataclass

from django_scopes import scopes_disabled

from hall_platform.caching import cached
from hall_platform.callers.keys import digest_of
from hall_platform.callers.models import ApiKey
from hall_platform.callers.policy import AccessPolicy
from hall_platform.refusals import Forbidden, Unauthenticated


@dataclass(frozen=True, slots=True)
class Door:
    """The agent that a request wants, as far as access is concerned."""

    tenant_id: int
    tenant_slug: str
    agent_slug: str
    policy: AccessPolicy


@dataclass(frozen=True, slots=True)
class Presented:
    """What came with a request, on any binding."""

    headers: Mapping[str, str]  # by lower-case name
    peer: str  # the address at the other end of the socket


@dataclass(frozen=True, slots=True)
class Principal:
    caller_id: int
    requester_id: int | None = None
    scopes: frozenset[str] = frozenset()
    anonymous: bool = False


@cached
def _find_key(digest: str) -> ApiKey | None:
    with scopes_disabled():
        return ApiKey.objects.select_related("caller").filter(digest=digest, tenant__suspended=False).first()


async def authenticate(door: Door, presented: Presented) -> Principal:
    """Raises a `Refusal` unless the request may use the agent. Cheap enough for open streams to repeat."""
    key = await _find_key(digest_of(presented.headers.get("x-api-key", "")))
    if key is None or key.tenant_id != door.tenant_id:
        raise Unauthenticated("Send a valid API key in the X-API-Key header.", challenge='ApiKey header="X-API-Key"')
    if not (key.caller.all_agents or door.agent_slug in key.caller.agents):
        raise Forbidden(f"This caller has not been granted the agent {door.agent_slug}.")
    return Principal(key.caller_id, key.created_by_id)
