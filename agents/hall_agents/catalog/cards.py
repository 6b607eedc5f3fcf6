"""An agent's card: what its version says of itself, and what the platform enforces around it."""

from typing import Any

from django.conf import settings

from hall_agents.catalog.directory import Served


def build_card(served: Served) -> dict[str, Any]:
    door = served.door
    url = settings.PUBLIC_URL + served.path
    return {
        **served.version.manifest,
        "supportedInterfaces": [{"url": url, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}],
        "capabilities": {"streaming": True},
        **door.policy.card_fields(door.tenant_slug, door.agent_slug),
    }
