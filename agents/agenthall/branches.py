"""Names the concurrent branches of a skill the same way on every replay, and tells when they have come to rest."""

import asyncio
import contextvars
from collections.abc import Coroutine
from dataclasses import dataclass, field
from typing import Any

# A coroutine suspended in one of these waits for another branch, not for the outside world.
_SIBLING_WAIT_MODULES = {"asyncio.locks", "asyncio.queues", "asyncio.taskgroups"}
_SIBLING_WAIT_FUNCTIONS = {"_wait", "wait_for", "TaskGroup.__aexit__"}


@dataclass(slots=True, eq=False)
class Branch:
    """One line of control in a turn: the skill itself, an asyncio task that it started, or the inside of a step."""

    path: str
    family: "Family"
    step_key: str | None = None
    owned: bool = True
    parked: bool = False
    refusals: int = 0  # calls since the turn ended
    _occurrences: dict[str, int] = field(default_factory=dict)

    def place_of(self, name: str) -> str:
        occurrence = self._occurrences[name] = self._occurrences.get(name, 0) + 1
        return f"{self.path}/{name}#{occurrence}"


current_branch: contextvars.ContextVar[Branch | None] = contextvars.ContextVar("current_branch", default=None)


@dataclass(slots=True)
class Family:
    """The live branches of one turn."""

    package: str  # of the agent's own code
    members: dict[asyncio.Task[Any], Branch] = field(default_factory=dict)

    def start(self, branch: Branch, coroutine: Coroutine[Any, Any, Any], **options: Any) -> asyncio.Task[Any]:
        context = options["context"] = options["context"].copy()
        context.run(current_branch.set, branch)
        task = asyncio.Task(coroutine, **options)
        self.members[task] = branch
        task.add_done_callback(self.members.pop)
        return task

    def at_rest(self) -> bool:
        return all(_waits_inside_turn(task, branch) for task, branch in self.members.items())

    def cancel(self) -> None:
        # A task that a library started may serve other turns too, as a shared connection's reader does.
        for task, branch in self.members.items():
            if branch.owned:
                task.cancel()


def track_branches(loop: asyncio.AbstractEventLoop) -> None:
    loop.set_task_factory(_create_task)


def _create_task(loop: asyncio.AbstractEventLoop, coroutine: Any, /, **options: Any) -> asyncio.Task[Any]:
    context = options.get("context")
    parent = current_branch.get() if context is None else context.get(current_branch)
    if parent is None or parent.step_key or not parent.family.members:
        return asyncio.Task(coroutine, loop=loop, **options)
    frame = getattr(coroutine, "cr_frame", None)
    package = frame.f_globals.get("__name__", "").partition(".")[0] if frame else "?"
    owned = package in (parent.family.package, "agenthall")
    # Each library is counted apart. It may start a task only sometimes, which must not renumber the skill's own.
    child = Branch(parent.place_of("&" if owned else f"&{package}"), parent.family, owned=owned)
    options["context"] = contextvars.copy_context() if context is None else context
    return parent.family.start(child, coroutine, loop=loop, **options)


def _waits_inside_turn(task: asyncio.Task[Any], branch: Branch) -> bool:
    awaited = task._fut_waiter  # type: ignore[attr-defined]  # asyncio has no public way to ask
    if awaited is None or awaited.done():
        return False
    if branch.parked or isinstance(awaited, asyncio.Task) or type(awaited).__name__ == "_GatheringFuture":
        return True
    innermost: Any = task.get_coro()
    while hasattr(getattr(innermost, "cr_await", None), "cr_frame"):
        innermost = innermost.cr_await
    frame = getattr(innermost, "cr_frame", None)
    return frame is not None and (
        frame.f_globals.get("__name__") in _SIBLING_WAIT_MODULES or frame.f_code.co_qualname in _SIBLING_WAIT_FUNCTIONS
    )
