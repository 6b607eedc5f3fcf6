"""Has a worker claim no faster than it gets its new turns under way, and claim again once there is room."""

import asyncio
from collections import Counter
from collections.abc import Collection

from hall_agents.catalog.models import Agent
from hall_tasks import courier
from hall_tasks.store.rows import TaskRow
from hall_tasks.worker.claims import Slots, bulk_of
from hall_tasks.worker.outbox import writes_caught_up

# A turn is starting until its first stretch of work is stored. Waiting turns cost little, but busy ones beyond these
# would only fill the memory, hold up other tenants, and be kept from other workers.
_MOST_STARTING = 640
_FILE_PATIENCE_SECONDS = 5  # so that an outage of the file storage does not stop the claims


class Pace:
    """The claiming thread calls `slots` and `take_slots`. The rest runs on the turns' loop."""

    def __init__(self) -> None:
        self.times_freed = 0
        self._starting: dict[int, Counter[int]] = {}  # the bulk of each claim, by tenant
        self._held_back: set[Agent] = set()

    def slots(self) -> Slots:
        return Slots(_MOST_STARTING, sum(list(self._starting.values()), Counter[int]()))

    def take_slots(self, tasks: list[TaskRow]) -> Counter[int]:
        taken = Counter[int]()
        for task in tasks:
            taken[task.tenant_id] += bulk_of(task)
        self._starting[id(taken)] = taken
        return taken

    async def free_once_started(self, taken: Counter[int], loading_files: list[asyncio.Task[None]]) -> None:
        if loading_files:
            await asyncio.wait(loading_files, timeout=_FILE_PATIENCE_SECONDS)
        await asyncio.sleep(0)  # each turn has run until it first waited, and this lets its outbox send
        await writes_caught_up(taken)
        del self._starting[id(taken)]
        self.room_was_freed()

    def hold_back(self, agents: list[Agent], times_freed_before_claim: int) -> None:
        if self.times_freed == times_freed_before_claim:
            self._held_back.update(agents)
        else:
            nudge(agents)

    def room_was_freed(self) -> None:
        self.times_freed += 1
        if self._held_back:
            nudge(self._held_back)
            self._held_back = set()


def nudge(agents: Collection[Agent]) -> None:
    if agents:
        courier.announce((), [(agent.queue, agent.pk) for agent in agents])
