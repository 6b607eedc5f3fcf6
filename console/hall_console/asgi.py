"""The web process: A2A endpoints on the Channels router, and Django for everything else."""

import os
from typing import Any

from channels.routing import URLRouter
from django.core.asgi import get_asgi_application
from django.urls import re_path

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hall_console.settings")
_django = get_asgi_application()

from hall_agents.catalog.gate.webhook import gate_webhook  # noqa: E402
from hall_console.inbox.live import inbox_events  # noqa: E402
from hall_console.mcp.endpoint import mcp_endpoint  # noqa: E402
from hall_console.web.tasks.waiting import wait_endpoint  # noqa: E402
from hall_tasks.bindings.endpoint import a2a_endpoint, with_agent_hosts  # noqa: E402 (it needs Django's apps)


def _route(pattern: str, consumer: Any) -> Any:
    return re_path(pattern, consumer)


application = URLRouter(
    [
        _route(r"^a2a/", a2a_endpoint),
        _route(r"^inbox/events/$", inbox_events),
        _route(r"^wait/", wait_endpoint),
        _route(r"^mcp/", mcp_endpoint),
        _route(r"^gate/", gate_webhook),
        _route(r"", with_agent_hosts(_django)),
    ]
)
