"""The documents that a 401's challenge points to."""

from django.http import Http404, HttpRequest, HttpResponse
from django.urls import re_path
from django.views.decorators.http import require_safe

from hall_agents.catalog.directory import find_served
from hall_platform.callers.policy import AccessPolicy
from hall_platform.callers.principals import Door
from hall_platform.database import in_database
from hall_platform.oauth.resources import resource_metadata
from hall_platform.oauth.views import public_json
from hall_platform.tenants.models import SLUG_PATTERN


@require_safe
async def agent_resource(request: HttpRequest, tenant: str, agent: str) -> HttpResponse:
    served = await find_served(tenant, agent)
    if served is None or not served.door.policy.takes_tokens:
        raise Http404
    return public_json(await in_database(resource_metadata, served.door))


@require_safe
def mcp_resource(request: HttpRequest, tenant: str) -> HttpResponse:
    """The same for every slug, so it does not tell which tenants exist."""
    return public_json(resource_metadata(Door(0, tenant, "", AccessPolicy(), via=f"/mcp/{tenant}")))


_BASE = r"^\.well-known/oauth-protected-resource"
urlpatterns = [
    re_path(
        rf"{_BASE}/a2a/(?P<tenant>{SLUG_PATTERN})/(?P<agent>{SLUG_PATTERN})/?$", agent_resource, name="agent-resource"
    ),
    re_path(rf"{_BASE}/mcp/(?P<tenant>{SLUG_PATTERN})/?$", mcp_resource, name="mcp-resource"),
]
