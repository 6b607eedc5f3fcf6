"""Finds the agent that has a host name of its own."""

from django_scopes import scopes_disabled

from hall_agents.catalog.directory import Served, find_served
from hall_agents.catalog.models import Agent
from hall_platform.caching import cached


async def find_served_at(host_name: str) -> Served | None:
    address = await _address_of(host_name) if host_name else None
    return await find_served(*address) if address else None


@cached
def _address_of(host_name: str) -> tuple[str, str] | None:
    with scopes_disabled():
        return Agent.objects.filter(host_name=host_name).values_list("tenant__slug", "slug").first()
