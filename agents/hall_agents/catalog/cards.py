"""An agent's card: what its version says of itself, and what the platform enforces around it."""

from typing import Any

from django.conf import settings

from agenthall.questions import STRUCTURED_INPUT
from hall_agents.catalog.directory import Served

_STRUCTURED_INPUT = {"uri": STRUCTURED_INPUT, "description": "Typed questions carry a JSON Schema."}


def build_card(served: Served) -> dict[str, Any]:
    door = served.door
    url = settings.PUBLIC_URL + served.path
    return {
        **served.version.manifest["card"],
        "supportedInterfaces": [{"url": url, "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}],
        "capabilities": {"streaming": True, "extensions": [_STRUCTURED_INPUT]},
        **door.policy.card_fields(door.tenant_slug, door.agent_slug),
    }
