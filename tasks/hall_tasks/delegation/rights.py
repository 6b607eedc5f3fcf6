"""Whom a task may call. Each call is judged afresh, by the rights of the caller who started the whole chain."""

from dataclasses import dataclass, replace
from typing import Any

from django.core.exceptions import ValidationError
from django_scopes import scopes_disabled

from agenthall import CallFailed
from agenthall.values import storable_text
from hall_agents.catalog.directory import serve
from hall_agents.catalog.models import Agent
from hall_agents.registry.models import Listing
from hall_agents.registry.search import Query, search, visible_to
from hall_agents.remote.endpoints import Endpoint
from hall_platform.callers.models import Caller, CallerKind
from hall_platform.callers.policy import BASE_SCOPE
from hall_platform.callers.principals import Principal, Standing, caller_on_first_use, standing_of
from hall_platform.refusals import Forbidden
from hall_platform.tenants.models import Tenant
from hall_tasks.calls import Call
from hall_tasks.delegation.models import Grant
from hall_tasks.store.rows import TaskRow

MAX_DEPTH = 5
# Goes to outside agents in a request's metadata, so that a loop that leaves the platform and comes back ends too.
DEPTH_KEY = "agenthall/depth"


@dataclass(frozen=True)
class Chain:
    """How a task came about."""

    tenant: Tenant
    caller_id: int  # of the first task
    requester_id: int | None
    scopes: list[str]
    via: str
    agents: list[str]  # addresses, this task's last
    depth: int

    @classmethod
    def of(cls, task: TaskRow, agent: Agent, request: dict[str, Any]) -> "Chain":
        earlier = request.get("chain") or {"callerId": task.caller_id, "agents": [], "depth": 0}
        claimed = (request.get("metadata") or {}).get(DEPTH_KEY)
        return cls(
            agent.tenant,
            earlier["callerId"],
            task.requester_id,
            request.get("scopes", [BASE_SCOPE]),
            request.get("via", "api_key"),
            [*earlier["agents"], f"{agent.tenant.slug}/{agent.slug}"],
            max(earlier["depth"], int(claimed) if isinstance(claimed, int | float) else 0) + 1,
        )

    def for_child(self) -> dict[str, Any]:
        return {"callerId": self.caller_id, "agents": self.agents, "depth": self.depth}

    def address(self, name: str) -> str:
        return name if "/" in name else f"{self.tenant.slug}/{name}"

    def origin(self) -> tuple[Caller, Standing]:
        with scopes_disabled():
            caller = Caller.objects.select_related("tenant", "application", "user").get(pk=self.caller_id)
        return caller, standing_of(caller, self.requester_id, self.scopes)


def reach(chain: Chain, name: str) -> Call | Endpoint:
    """How to call the named agent. One that is missing and one that is forbidden get the same answer."""
    address = chain.address(name)
    if address in chain.agents:
        raise CallFailed(f"Calling {name} would make a loop: {' → '.join(chain.agents)}.")
    tenant_slug, _, slug = storable_text(address).partition("/")
    caller, standing = chain.origin()
    with scopes_disabled():
        named = {"tenant__slug": tenant_slug, "slug": slug, "tenant__suspended": False}
        agent = Agent.objects.select_related("tenant", "published").filter(**named).first()
        try:
            if agent and agent.published:
                return _hosted(chain, agent, caller, standing)
            if listing := visible_to(chain.tenant).filter(**named).exclude(outside=None).first():
                return _outside(chain, listing, caller, standing)
        except Forbidden:
            pass
    raise CallFailed(f"There is no agent {name} that this task's caller may use.")


def _hosted(chain: Chain, agent: Agent, caller: Caller, standing: Standing) -> Call:
    assert agent.published
    served = serve(agent, agent.published)
    # Both count: the caller's tenant, whose rights are spent, and the calling agent's, which reads the answer.
    for stranger in {caller.tenant_id, chain.tenant.pk} - {agent.tenant_id}:
        if not Grant.objects.filter(agent=agent, grantee=stranger).exists():
            raise Forbidden
    if agent.tenant_id == caller.tenant_id:
        if not served.door.policy.accepts(chain.via):
            raise Forbidden
        return Call(served, replace(standing.admit(agent.slug), via=chain.via))
    _require_every_agent(caller, standing)
    # In the owning tenant it acts as a caller of its own, which that tenant can limit, give scopes or disable.
    subject, name = f"tenant {caller.tenant_id} caller {caller.pk}", f"{caller.tenant.slug}/{caller} #{caller.pk}"
    visitor = caller_on_first_use(agent.tenant_id, subject, name, CallerKind.VISITOR)
    principal: Principal = standing_of(visitor, chain.requester_id, standing.principal.scopes).admit(None)
    return Call(served, replace(principal, via=chain.via))


def _outside(chain: Chain, listing: Listing, caller: Caller, standing: Standing) -> Endpoint:
    assert listing.outside
    is_own = listing.tenant_id == caller.tenant_id == chain.tenant.pk
    if is_own and caller.kind != CallerKind.ANONYMOUS:
        standing.admit(listing.slug)
    elif visible_to(caller.tenant).filter(pk=listing.pk).exists():
        _require_every_agent(caller, standing)
    else:
        raise Forbidden
    try:
        # A tenant's secret is never spent on another tenant's behalf.
        return Endpoint.from_card(listing.card, listing.outside.secret * is_own, listing.outside.secret_is_token)
    except ValueError as error:
        raise CallFailed(f"{listing.slug} cannot be called. {error}") from None


def _require_every_agent(caller: Caller, standing: Standing) -> None:
    """A caller that is held to some of its own tenant's agents reaches no other tenant's."""
    standing.admit(None)
    if standing.agents is not None or caller.kind == CallerKind.ANONYMOUS:
        raise Forbidden


def find(chain: Chain, text: str) -> str | None:
    """The best match that can be called. A stranger's outside agent never wins, or it could bid for others' data."""
    try:
        listings = search(chain.tenant, Query(text=text), limit=50)
    except ValidationError as error:
        raise CallFailed(" ".join(error.messages)) from None
    for listing in listings:
        if listing.agent_id or listing.tenant_id == chain.tenant.pk:
            try:
                reach(chain, listing.address)
            except CallFailed:
                continue
            return listing.address
    return None
