"""Our own listener, which is all that the gate may reach past the outbound guard."""

import re
import socket

from django.conf import settings
from yarl import URL

from hall_agents.catalog.directory import TRIAL_PREFIX
from hall_platform.outbound.guard import Exempt

HOOK_PATH = re.compile(rf"/gate/({TRIAL_PREFIX}[0-9a-f]{{32}})/([0-9a-f]{{16}})")


def exemption_for(webhook_url: str) -> Exempt:
    """For a trial task's webhook: the listener if the URL is the gate's receiver there, and otherwise nothing."""
    path = webhook_url.removeprefix(settings.LISTENER_URL)
    listener = URL(settings.LISTENER_URL)
    return {(listener.host or "", listener.port or 0)} if path != webhook_url and HOOK_PATH.fullmatch(path) else ()


def is_listening() -> bool:
    """Whether the gate could reach us. If not, it would blame the agent."""
    try:
        for address in (URL(settings.LISTENER_URL), URL(f"//{settings.GRPC_LISTENER}")):
            socket.create_connection((address.host, address.port or settings.GRPC_PORT), timeout=5).close()
    except OSError:
        return False
    return True
