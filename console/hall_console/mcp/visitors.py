"""Who has come to `/mcp/{tenant}`, and which agents they may use."""

from contextlib import suppress
from dataclasses import dataclass, replace

from django_scopes import scope

from hall_agents.catalog.directory import Served, find_served, serve
from hall_agents.catalog.models import Agent
from hall_platform.caching import cached
from hall_platform.callers.authentication import Door, Presented, Principal, authenticate
from hall_platform.callers.policy import AccessPolicy
from hall_platform.database import in_database
from hall_platform.quotas.traffic import count_request
from hall_platform.refusals import Forbidden, Unauthenticated
from hall_platform.tenants.models import Tenant
from hall_tasks.calls import Call, checked_id
from hall_tasks.errors import TaskNotFound
from hall_tasks.store.models import Task

# Each agent then applies its own policy. No credential gets a 401, which is what makes an MCP client sign in.
_ANY_CREDENTIAL = AccessPolicy(jwt=True, mutual_tls=True)


@dataclass(frozen=True)
class Visitor:
    door: Door
    presented: Presented
    principal: Principal

    async def agents(self) -> list[Served]:
        admitted = []
        for served in await _published(self.door.tenant_id):
            with suppress(Unauthenticated, Forbidden):
                await authenticate(self._through_here(served).door, self.presented)
                admitted.append(served)
        return admitted

    async def call(self, served: Served) -> Call:
        served = self._through_here(served)
        size = int(self.presented.headers.get("content-length") or 0)
        return Call(served, await authenticate(served.door, self.presented), self.presented, size=size)

    async def call_about(self, task_id: str) -> Call:
        slug = await in_database(self._agent_of, checked_id(task_id))
        served = await find_served(self.door.tenant_slug, slug) if slug else None
        if served is None:
            raise TaskNotFound
        return await self.call(served)

    def _agent_of(self, task_id: str) -> str | None:
        with scope(tenant=self.door.tenant_id):
            tasks = Task.objects.filter(pk=task_id, caller_id=self.principal.caller_id)
            return tasks.values_list("agent__slug", flat=True).first()

    def _through_here(self, served: Served) -> Served:
        return replace(served, door=replace(served.door, via=self.door.via))


async def admit(tenant_slug: str, presented: Presented) -> Visitor:
    """A tenant that does not exist refuses every credential, as any other refuses a stranger's."""
    door = Door(await _tenant_id(tenant_slug), tenant_slug, "", _ANY_CREDENTIAL, via=f"/mcp/{tenant_slug}")
    principal = await authenticate(door, presented)
    await count_request(door.tenant_id, principal)
    return Visitor(door, presented, principal)


@cached
def _tenant_id(slug: str) -> int:
    return Tenant.objects.filter(slug=slug).values_list("pk", flat=True).first() or 0


@cached
def _published(tenant_id: int) -> list[Served]:
    with scope(tenant=tenant_id):
        agents = Agent.objects.select_related("tenant", "published").order_by("slug")
        return [serve(agent, agent.published) for agent in agents if agent.published]
