"""One run of a skill, from its top until it pauses, ends or is taken away."""

import asyncio
import contextvars
import time
import traceback
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from agenthall.branches import Branch, Family, current_branch
from agenthall.errors import Failed, Rejected, ReplayMismatch, TurnOver
from agenthall.journal import (
    Assignment,
    Ended,
    Ending,
    HandedOver,
    Host,
    Journal,
    Kind,
    Paused,
    Record,
    Status,
)
from agenthall.values import digest_of_text, storable_text
from agenthall.wire import TaskState

# A branch that is busy outside any step holds up a pause for this long. Such code is safe to run again later.
PATIENCE_SECONDS = 10.0
_POLL_SECONDS = 0.02
# Waking a parent takes a few trips round the loop, during which it still looks at rest.
_SETTLING_TRIPS = 4
_MAX_REFUSALS = 100
_UNEXPLAINED = "The agent ran into an error. Its developers can see why."


class Turn:
    def __init__(self, assignment: Assignment, journal: Journal, host: Host, package: str) -> None:
        self.assignment = assignment
        self.journal = journal
        self.host = host
        self.over = False
        self.before_ending: set[Callable[[], None]] = set()
        self.unvisited: dict[tuple[str, str], set[str]] = {}  # keys of recorded steps, by name and digest
        for record in journal.records.values():
            if record.kind == Kind.STEP:
                self.unvisited.setdefault((record.name, record.digest), set()).add(record.key)
        self.family = Family(package)
        self.secrets: list[str] = []  # read afresh in each turn, so no step is known by them
        self._began = time.monotonic()
        self._parked: dict[str, None] = {}
        self._steps_in_flight = 0
        self._ending: Ending | None = None
        self._watcher: asyncio.Task[None] | None = None

    def start(self, work: Coroutine[Any, Any, None], context: contextvars.Context) -> None:
        """The running loop must have been given to `track_branches`."""
        self.family.start(Branch("", self.family), self._run(work), context=context)

    def hand_over(self) -> None:
        """Lets running steps finish, starts no other, then gives the task up."""
        self._end_after_steps(HandedOver())

    def end(self, ending: Ended) -> None:
        """Ends the task in a way that neither returning nor raising can say."""
        self._end_after_steps(ending)

    def fail_replay(self, why: str) -> NoReturn:
        """Ends the task even if the skill catches this: its retry or fallback would repeat the step."""
        stack = "".join(traceback.format_stack())
        self.end(Ended(TaskState.FAILED, _UNEXPLAINED, storable_text(f"{stack}{ReplayMismatch.__name__}: {why}")))
        raise ReplayMismatch(why)

    def age(self) -> float:
        return time.monotonic() - self._began

    async def halt_if_looping(self) -> None:
        """A loop with a bare `except` swallows every refusal, and would spin without letting any other turn run."""
        if self.over and (branch := current_branch.get()):
            branch.refusals += 1
            if branch.refusals > _MAX_REFUSALS:
                branch.owned = False  # nobody waits for it to unwind
                await asyncio.Future()

    def abandon(self) -> None:
        """Stops at once, and writes nothing more."""
        self.over = True
        self.family.cancel()

    def branch(self) -> Branch:
        """The calling branch. Every use of `ctx` comes through here."""
        if self.over:
            raise TurnOver
        branch = current_branch.get()
        if branch is None or branch.family is not self.family:
            raise RuntimeError("ctx works only inside the skill that received it.")
        branch.owned = True
        return branch

    def next_key(self, name: str) -> str:
        """Names this point of the skill: the same on every replay, and unlike any other in any task."""
        return digest_of_text(self.assignment.task_id + self.branch().place_of(name))

    def next_record_key(self, kind: str, name: str) -> str:
        if self.branch().step_key:
            raise RuntimeError(f"A step cannot hold a {kind}: steps neither nest nor pause. Move it out of the step.")
        return self.next_key(f"{kind}:{name}")

    async def wait(self, wanted: Record) -> Record:
        """Returns the record once it is settled. Until then the branch is parked, and the turn may pause."""
        record = self.journal.records.get(wanted.key)
        if record is None:
            record = wanted
            self.host.write(record)
        if record.status not in (Status.OPEN, Status.WITHDRAWN):
            return record
        branch = self.branch()
        branch.parked = True
        self._parked[record.key] = None
        if self._watcher is None:
            self._watcher = asyncio.create_task(self._pause_when_at_rest(), context=contextvars.Context())
        try:
            if record.kind != Kind.TIMER or record.expires_at is None:
                await asyncio.Future()  # the outcome arrives in a later turn
                raise TurnOver
            # Other branches may keep the turn going until the timer is due.
            await asyncio.sleep((record.expires_at - self.host.now()).total_seconds())
        finally:
            branch.parked = False
            del self._parked[record.key]
        self.branch()
        elapsed = Record(record.key, record.kind, record.name, record.digest, Status.EXPIRED)
        self.host.write(elapsed)
        return elapsed

    async def may_start_step(self) -> None:
        self.branch()
        if self._ending:
            await asyncio.Future()  # cancelled when the steps in flight have finished

    @contextmanager
    def step_in_flight(self) -> Iterator[None]:
        self._steps_in_flight += 1
        try:
            yield
        finally:
            self._steps_in_flight -= 1
            if self._ending:
                self._end_after_steps(self._ending)

    async def _run(self, work: Coroutine[Any, Any, None]) -> None:
        try:
            await work
        except BaseException as error:  # even SystemExit, which would stop every other turn on this loop
            if not self.over:
                self._end_after_steps(_ending_for(error))
        else:
            self._end_after_steps(Ended(TaskState.COMPLETED))

    async def _pause_when_at_rest(self) -> None:
        loop = asyncio.get_running_loop()
        patience_ends = loop.time() + PATIENCE_SECONDS
        trips_at_rest = 0
        while self._parked and not (self.over or self._ending):
            if self._steps_in_flight:
                patience_ends = loop.time() + PATIENCE_SECONDS
            at_rest = not self._steps_in_flight and self.family.at_rest()
            trips_at_rest = trips_at_rest + 1 if at_rest else 0
            if trips_at_rest == _SETTLING_TRIPS or loop.time() > patience_ends:
                self._end_after_steps(Paused(list(self._parked)))
            else:
                await asyncio.sleep(0 if at_rest else _POLL_SECONDS)
        self._watcher = None

    def _end_after_steps(self, ending: Ending) -> None:
        """A step in flight may be a payment, so its outcome is recorded before the turn ends."""
        if self.over:
            return
        if not isinstance(self._ending, Ended):
            self._ending = ending
        if self._steps_in_flight:
            return
        for callback in list(self.before_ending):
            callback()
        self.host.write(self._ending)
        self.over = True
        if len(self.family.members) > 1 or not isinstance(self._ending, Ended):
            self.family.cancel()


def _ending_for(error: BaseException) -> Ended:
    cause = error
    while isinstance(cause, BaseExceptionGroup):
        cause = cause.exceptions[0]
    if isinstance(cause, Rejected):
        return Ended(TaskState.REJECTED, storable_text(str(cause)))
    reason = str(cause) if isinstance(cause, Failed) else _UNEXPLAINED
    return Ended(TaskState.FAILED, storable_text(reason), storable_text("".join(traceback.format_exception(error))))
