"""The public keys of tenants' issuers: cached, and fetched again when a token names a new one."""

import json
import logging
import time
from dataclasses import dataclass
from typing import Any

import jwt
from async_lru import alru_cache

from hall_platform import outbound
from hall_platform.callers.models import Issuer
from hall_platform.callers.policy import discovery_url
from hall_platform.refusals import Unavailable

logger = logging.getLogger(__name__)

FRESH_SECONDS = 300
# Keys outlive an outage of their issuer, but not for ever, since one may have been withdrawn.
USABLE_SECONDS = 6 * 3600
# Tokens with invented key ids must not make us flood the issuer.
REFETCH_SECONDS = 5


@dataclass(slots=True)
class _KeySet:
    keys: list[jwt.PyJWK]
    fetched: float
    due: float


_known: dict[tuple[str, str], _KeySet] = {}


async def keys_for(issuer: Issuer, key_id: str | None) -> list[jwt.PyJWK]:
    source = issuer.url, issuer.jwks_url

    def matching(known: _KeySet) -> list[jwt.PyJWK]:
        return [key for key in known.keys if key_id in (None, key.key_id)]

    known = _known.get(source)
    if known is None or known.due < time.monotonic() or not matching(known):
        await _refresh(*source)
        known = _known.get(source)
    if known is None or known.fetched + USABLE_SECONDS < time.monotonic():
        raise Unavailable("The issuer's keys could not be fetched.", retry_after=REFETCH_SECONDS)
    return matching(known)


@alru_cache(maxsize=1000, ttl=REFETCH_SECONDS)
async def _refresh(issuer_url: str, jwks_url: str) -> None:
    now = time.monotonic()
    if known := _known.get((issuer_url, jwks_url)):
        known.due = now + 60  # other requests go on with the keys we have, also if this fails
    try:
        keys = jwt.PyJWKSet.from_dict(await _document(jwks_url or await _discover(issuer_url))).keys
    except (outbound.OutboundError, jwt.PyJWTError, ValueError, LookupError, TypeError, AttributeError) as error:
        logger.warning("Could not fetch the keys of %s: %s", issuer_url, error)
    else:
        signing = [key for key in keys if key.public_key_use in (None, "sig")]
        _known[issuer_url, jwks_url] = _KeySet(signing, now, now + FRESH_SECONDS)


async def _discover(issuer_url: str) -> str:
    document = await _document(discovery_url(issuer_url))
    if document["issuer"] != issuer_url:
        raise ValueError(f"its discovery document names another issuer, {document['issuer']!r}")
    return str(document["jwks_uri"])


async def _document(url: str) -> Any:
    reply = await outbound.request("GET", url, timeout=5)
    if reply.status != 200:
        raise outbound.OutboundError(f"{url} answered {reply.status}")
    return json.loads(reply.body)
