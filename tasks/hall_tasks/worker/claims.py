"""Takes queued tasks for a worker: fairly between tenants, within their caps, and never more than it has room for."""

import math
import random
import time
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from django.db.models import Count, QuerySet
from django_scopes import scopes_disabled

from agenthall.values import to_json
from hall_agents.catalog.models import Agent
from hall_platform.caching import FRESH_SECONDS, is_current
from hall_platform.tenants.models import Tenant
from hall_tasks import lifecycle
from hall_tasks.store import sql
from hall_tasks.store.editing import editing
from hall_tasks.store.models import Task
from hall_tasks.store.rows import TaskRow

BATCH = 256
# A task that lost this many leases may be what kills its workers, so it runs in a process apart.
SUSPECT_LOSSES = 2
# A tenant may hold this many times the slots that are free. However many are busy, a newcomer finds room.
_SHARE_OF_FREE = 4
_SMALL_TASK_BYTES, _MOST_BULK = 128 * 1024, BATCH // 4
_CAP_LOCK = 0x48414C4C


def queued_suspects() -> QuerySet[Task]:
    # No join with tenants: planned while there were few tasks, it would read them all.
    suspects = Task.objects.filter(losses__gte=SUSPECT_LOSSES, queued_at__isnull=False)
    return suspects.exclude(tenant__in=Tenant.objects.filter(suspended=True))


def bulk_of(task: TaskRow) -> int:
    """How many small tasks it counts for in a claim, and while it starts."""
    return min(1 + task.size // _SMALL_TASK_BYTES, _MOST_BULK)


@dataclass(slots=True)
class Slots:
    """Something that a worker has only so many of, and that claimed tasks take."""

    total: int
    held: Counter[int]  # by tenant
    free: int = field(init=False)

    def __post_init__(self) -> None:
        self.free = self.total - self.held.total()

    def room_for(self, tenant_id: int) -> int:
        return math.ceil((_SHARE_OF_FREE * self.free - self.held[tenant_id]) / (_SHARE_OF_FREE + 1))


@dataclass(slots=True)
class Claim:
    tasks: list[TaskRow] = field(default_factory=list)
    unfinished: list[Agent] = field(default_factory=list)  # may have more waiting, and there is room for it
    held_back: list[Agent] = field(default_factory=list)  # must wait until a slot is free


class Claimer:
    def __init__(self, queues: Collection[str]) -> None:
        self.queues = queues
        self.agents: dict[int, Agent] = {}
        self._read_at: dict[int, float] = {}

    def claim(self, agent_ids: list[int], slots: list[Slots], *, losses: tuple[int, int], most: int = BATCH) -> Claim:
        """`losses` is the range of lost leases to take."""
        agents = self._served_here(agent_ids)
        if not agents or not any(_share_out(agents, most, slots, {}).values()):
            return Claim(held_back=agents)
        claim = Claim()
        with editing() as edit:
            shares = _share_out(agents, most, slots, _room_in_caps(agents))
            wanted = to_json([{"agent_id": agent.pk, "most": share} for agent, share in shares.items() if share])
            queued = edit.lock(sql.LOCK_QUEUED, shares=wanted, least=losses[0], most=losses[1])
            claim.tasks = _within_bulk(queued, shares)
            for task in claim.tasks:
                lifecycle.begin_turn(edit, task, alone=losses[0] >= SUSPECT_LOSSES and len(claim.tasks) == 1)
        found, taken = (Counter(task.agent_id for task in tasks) for tasks in (queued, claim.tasks))
        for agent, share in shares.items():
            if taken[agent.pk] == share or taken[agent.pk] < found[agent.pk]:
                (claim.unfinished if share else claim.held_back).append(agent)
        return claim

    def _knows(self, agent_id: int) -> bool:
        agent, read_at = self.agents.get(agent_id), self._read_at.get(agent_id, 0)
        return bool(agent and (time.monotonic() < read_at + FRESH_SECONDS or is_current(agent.tenant_id, read_at)))

    def _served_here(self, agent_ids: list[int]) -> list[Agent]:
        if outdated := [agent_id for agent_id in agent_ids if not self._knows(agent_id)]:
            self._read_at |= dict.fromkeys(outdated, time.monotonic())
            for agent_id in outdated:
                self.agents.pop(agent_id, None)
            with scopes_disabled():
                self.agents |= Agent.objects.select_related("tenant").in_bulk(outdated)
        agents = [self.agents[agent_id] for agent_id in set(agent_ids) if agent_id in self.agents]
        return [agent for agent in agents if agent.queue in self.queues and not agent.tenant.suspended]


def _room_in_caps(agents: list[Agent]) -> dict[object, int]:
    """How many more turns each capped agent and tenant may run. Workers take turns to ask, tenant by tenant."""
    room: dict[object, int] = {}
    for agent in agents:
        room |= {capped: capped.max_running for capped in (agent, agent.tenant) if capped.max_running is not None}
    if room:
        tenant_ids = sorted({agent.tenant_id for agent in agents if agent in room or agent.tenant in room})
        for tenant_id in tenant_ids:
            sql.run(sql.LOCK_NUMBER, space=_CAP_LOCK, number=tenant_id)
        with scopes_disabled():
            leased = Task.objects.filter(lease_until__isnull=False).values_list("tenant_id", "agent_id")
            counts = list(leased.annotate(running=Count("*")))
        for tenant_id, agent_id, running in counts:
            for capped in room.keys() & {Tenant(pk=tenant_id), Agent(pk=agent_id)}:
                room[capped] -= running
    return room


def _share_out(agents: list[Agent], most: int, slots: list[Slots], by_cap: dict[object, int]) -> dict[Agent, int]:
    random.shuffle(agents)
    agents_of = Counter(agent.tenant_id for agent in agents)
    room = min(most, *(each.free for each in slots))
    by_tenant = {tenant_id: min(each.room_for(tenant_id) for each in slots) for tenant_id in agents_of}
    even = room // len(agents_of)
    shares = {}
    for agent in agents:
        caps = [capped for capped in (agent, agent.tenant) if capped in by_cap]
        fair = max(1, even // agents_of[agent.tenant_id])
        share = shares[agent] = max(0, min(fair, room, by_tenant[agent.tenant_id], *(by_cap[cap] for cap in caps)))
        room -= share
        by_tenant[agent.tenant_id] -= share
        for capped in caps:
            by_cap[capped] -= share
    return shares


def _within_bulk(queued: list[TaskRow], shares: dict[Agent, int]) -> list[TaskRow]:
    """Shares count small tasks. One large task may go past its tenant's shares, and one past the whole."""
    left, left_by_tenant = sum(shares.values()), Counter[int]()
    for agent, share in shares.items():
        left_by_tenant[agent.tenant_id] += share
    taken = []
    for task in queued:
        if left > 0 and left_by_tenant[task.tenant_id] > 0:
            left -= (bulk := bulk_of(task))
            left_by_tenant[task.tenant_id] -= bulk
            taken.append(task)
    return taken
