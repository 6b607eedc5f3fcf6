from typing import Any

from django.conf import settings
from django_scopes import scope

from hall_platform.callers.models import Issuer
from hall_platform.callers.policy import BASE_SCOPE
from hall_platform.callers.principals import Door


def resource_metadata(door: Door) -> dict[str, Any]:
    """RFC 9728: where a client gets a token for this door."""
    policy = door.policy
    servers = [settings.PUBLIC_URL] if policy.oauth2 else []
    if policy.jwt:
        with scope(tenant=door.tenant_id):
            servers += Issuer.objects.order_by("pk").values_list("url", flat=True)
    elif policy.openid_connect:
        servers.append(policy.openid_connect)
    return {
        "resource": door.audiences[0],
        "authorization_servers": servers,
        "scopes_supported": [BASE_SCOPE],
        "bearer_methods_supported": ["header"],
    }
