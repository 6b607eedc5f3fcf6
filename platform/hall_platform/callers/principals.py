"""Who a request acts as, and whether they may use an agent."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from django.conf import settings
from django_scopes import scope

from hall_platform.callers.models import Caller, CallerKind
from hall_platform.callers.policy import BASE_SCOPE, AccessPolicy
from hall_platform.people.models import User
from hall_platform.refusals import Forbidden
from hall_platform.tenants.access import permissions_of


@dataclass(frozen=True, slots=True)
class Door:
    """The agent that a request wants, as far as access is concerned."""

    tenant_id: int
    tenant_slug: str
    agent_slug: str
    policy: AccessPolicy
    via: str = ""  # the path that the request came to, if it is not the agent's own

    @property
    def path(self) -> str:
        return self.via or f"/a2a/{self.tenant_slug}/{self.agent_slug}"

    @property
    def audiences(self) -> tuple[str, str]:
        """What a token may be meant for: this one address, or all the tenant's agents."""
        return settings.PUBLIC_URL + self.path, f"{settings.PUBLIC_URL}/a2a/{self.tenant_slug}"


@dataclass(frozen=True, slots=True)
class Presented:
    """What came with a request, on any binding."""

    headers: Mapping[str, str]  # by lower-case name
    peer: str  # the address at the other end of the socket


@dataclass(frozen=True, slots=True)
class Principal:
    caller_id: int
    requester_id: int | None = None
    scopes: frozenset[str] = frozenset()
    anonymous: bool = False
    application_id: int | None = None  # for a token's user, the caller whose grants and quota they share
    via: str = "platform"  # the kind of credential that it presented; see `AccessPolicy.accepts`


@dataclass(frozen=True, slots=True)
class Standing:
    """A caller's rights at one moment. It holds no rows, so it can be cached and checked on an event loop."""

    principal: Principal
    agents: frozenset[str] | None  # None is all of them
    barred: str  # why the caller may do nothing, if so

    def admit(self, agent_slug: str | None) -> Principal:
        if self.barred:
            raise Forbidden(self.barred)
        if agent_slug and self.agents is not None and agent_slug not in self.agents:
            raise Forbidden(f"This caller has not been granted the agent {agent_slug}.")
        return self.principal


def standing_of(caller: Caller, requester_id: int | None, token_scopes: Iterable[str] | None = None) -> Standing:
    holder = caller.application or caller
    scopes = frozenset([BASE_SCOPE, *holder.scopes])
    if token_scopes is not None:
        scopes = scopes.intersection(token_scopes)
    barred = ""
    if caller.tenant.suspended:
        barred = "This tenant is suspended."
    elif caller.disabled or holder.disabled:
        barred = "This caller is disabled."
    elif caller.user and not permissions_of(caller.user, caller.tenant_id):
        barred = "This person is no longer a member of the tenant."
    principal = Principal(caller.pk, requester_id, scopes, caller.kind == CallerKind.ANONYMOUS, caller.application_id)
    return Standing(principal, None if holder.all_agents else frozenset(holder.agents), barred)


def caller_on_first_use(tenant_id: int, subject: str, name: str, kind: CallerKind, **fields: object) -> Caller:
    with scope(tenant=tenant_id):
        callers = Caller.objects.select_related("tenant", "application", "user")
        defaults = {"name": name[:200], "kind": kind, **fields}
        return callers.get_or_create(tenant_id=tenant_id, subject=subject, defaults=defaults)[0]


def principal_for(user: User, tenant_id: int, agent_slug: str) -> Principal:
    """A signed-in person, as a caller of their own. It starts with every agent and no scopes."""
    if not permissions_of(user, tenant_id):
        raise Forbidden("You are not a member of this tenant.")
    caller = caller_on_first_use(
        tenant_id, f"person {user.pk}", user.username, CallerKind.PERSON, user=user, all_agents=True
    )
    return standing_of(caller, user.pk).admit(agent_slug)
