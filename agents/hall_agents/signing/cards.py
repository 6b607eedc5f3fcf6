"""Signs hosted agents' cards, once for each text and set of keys."""

import functools
import json
from typing import Any

from cryptography.hazmat.primitives.serialization import load_pem_private_key

from hall_agents.signing.keys import jwks_url, signing_keys
from hall_platform.caching import cached
from hall_platform.callers.principals import Door

Keys = tuple[tuple[str, str], ...]  # ids and PEM


@functools.lru_cache(maxsize=2048)
def _sign(text: str, keys: Keys, jku: str) -> dict[str, Any]:
    from hall_agents.signing import jws  # the A2A SDK is slow to import, and only web processes sign

    pairs: dict[str, Any] = {kid: load_pem_private_key(pem.encode(), None) for kid, pem in keys}
    return jws.sign(json.loads(text), pairs, jku=jku)


@cached
def _sign_with_current_keys(tenant_id: int, tenant_slug: str, text: str) -> dict[str, Any]:
    keys = tuple((key.kid, key.private_key) for key in signing_keys(tenant_id))
    return _sign(text, keys, jwks_url(tenant_slug))


async def signed(door: Door, card: dict[str, Any]) -> dict[str, Any]:
    """The result is shared, so do not change it."""
    return await _sign_with_current_keys(door.tenant_id, door.tenant_slug, json.dumps(card))
