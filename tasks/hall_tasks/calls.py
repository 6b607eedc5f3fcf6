"""A caller's authenticated request to one agent, on any binding."""

import re
from contextlib import suppress
from dataclasses import dataclass

from agenthall.wire import Request
from hall_agents.catalog.directory import Served
from hall_platform.callers.authentication import Presented, Principal, authenticate
from hall_platform.refusals import Unavailable
from hall_tasks.errors import InvalidParams, TaskNotFound
from hall_tasks.snapshots import Wanted

_TASK_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass(slots=True)
class Call:
    served: Served
    principal: Principal
    presented: Presented | None = None  # None when the platform calls on someone's behalf

    def header(self, name: str) -> str:
        return self.presented.headers.get(name, "") if self.presented else ""

    def check_tenant(self, request: Request) -> None:
        """The `tenant` field routes, and never grants."""
        door = self.served.door
        if request.tenant and request.tenant != f"{door.tenant_slug}.{door.agent_slug}":
            raise InvalidParams({"tenant": "It is not the value that this agent's card declares"})

    def wanted(self, task_id: str, upto: int | None = None, *, history: bool = True, artifacts: bool = True) -> Wanted:
        return Wanted(checked_id(task_id), self.served.agent.pk, self.principal.caller_id, upto, history, artifacts)

    async def recheck(self) -> None:
        """Raises if the caller's right has been taken away since the call began."""
        if self.presented:
            with suppress(Unavailable):
                await authenticate(self.served.door, self.presented)


async def open_call(served: Served, presented: Presented) -> Call:
    return Call(served, await authenticate(served.door, presented), presented)


def checked_id(task_id: str) -> str:
    if not _TASK_ID.fullmatch(task_id):
        raise TaskNotFound
    return task_id
