"""What we present to an outside agent. It is never the caller's own credential."""

import time
import uuid
from typing import Any

import jwt
from django.conf import settings

from hall_agents.remote.endpoints import Endpoint
from hall_agents.signing.keys import signing_keys
from hall_platform.secrets.actions import read_secret
from hall_platform.tenants.models import Tenant

TOKEN_SECONDS = 120


def headers_for(tenant_id: int, endpoint: Endpoint, subject: str, actors: list[str]) -> dict[str, str]:
    """`actors` are the agents that acted for `subject`, the present one last."""
    if not endpoint.secret:
        return {"Authorization": f"Bearer {_token(tenant_id, endpoint.url, subject, actors)}"}
    secret = read_secret(tenant_id, endpoint.secret).strip()
    return {endpoint.key_header: secret} if endpoint.key_header else {"Authorization": f"Bearer {secret}"}


def _token(tenant_id: int, audience: str, subject: str, actors: list[str]) -> str:
    act: dict[str, Any] = {}
    for actor in actors:  # RFC 8693 puts the present actor outermost
        act = {"sub": actor, "act": act} if act else {"sub": actor}
    now, key = int(time.time()), signing_keys(tenant_id)[0]
    claims = {
        "iss": f"{settings.PUBLIC_URL}/keys/{Tenant.objects.get(pk=tenant_id).slug}",
        "sub": subject,
        "aud": audience,
        "act": act,
        "iat": now,
        "exp": now + TOKEN_SECONDS,
        "jti": uuid.uuid4().hex,
    }
    return jwt.encode(claims, key.private_key, "ES256", headers={"kid": key.kid, "typ": "JWT"})
