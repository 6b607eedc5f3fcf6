"""Runs claimed turns, thousands at a time, on one event loop in a thread of its own."""

import asyncio
import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import uvloop
from django import db
from django.conf import settings

from agenthall.branches import track_branches
from hall_platform.database import is_outage, own_connection
from hall_tasks.store.rows import TaskRow
from hall_tasks.worker.claims import BATCH, SUSPECT_LOSSES, Claimer, Slots
from hall_tasks.worker.hosting import HostedTurn
from hall_tasks.worker.leases import Leases
from hall_tasks.worker.loading import Loaded, load, load_canceled, load_files
from hall_tasks.worker.pacing import Pace, nudge
from hall_tasks.worker.watchdog import Watchdog

_STEP_THREADS = 256

logger = logging.getLogger(__name__)


class _StepThreads(ThreadPoolExecutor):
    def submit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        def run() -> Any:
            try:
                return function(*args, **kwargs)
            finally:
                db.connections.close_all()  # a step may have used the ORM

        return super().submit(run)


class Runner:
    def __init__(self, queues: Collection[str]) -> None:
        self._claimer = Claimer(queues)
        self._turns: dict[tuple[str, int], HostedTurn] = {}
        self._pace = Pace()
        self._chores: set[asyncio.Task[None]] = set()
        self._stopping = False
        self._loop = uvloop.new_event_loop()
        self._loop.set_default_executor(_StepThreads(_STEP_THREADS, thread_name_prefix="step"))
        track_branches(self._loop)
        self._leases = Leases(lambda task: self._loop.call_soon_threadsafe(self._abandon, task))
        watchdog = Watchdog(self._loop, self._describe_running_turn)
        for work in (self._run_loop, self._leases.keep, watchdog.watch):
            threading.Thread(target=work, name=work.__name__, daemon=True).start()

    @property
    def is_idle(self) -> bool:
        return not self._leases.count

    def claim(self, agent_ids: list[int], losses: tuple[int, int] = (0, SUSPECT_LOSSES - 1), most: int = BATCH) -> None:
        """The body of the Celery job: takes these agents' queued tasks and starts them."""
        if self._stopping:
            return
        tasks: list[TaskRow] = []
        times_freed = self._pace.times_freed
        try:
            with own_connection():
                slots = [Slots(settings.WORKER_TURNS, Counter(self._leases.by_tenant)), self._pace.slots()]
                claim = self._claimer.claim(agent_ids, slots, losses=losses, most=most)
                tasks = claim.tasks
                self._leases.hold(tasks)
                loaded = load(tasks, self._claimer.agents) if tasks else []
        except Exception as error:
            self._leases.release(tasks)  # they lapse, and the sweeper queues the tasks again
            if is_outage(error):
                return
            raise
        if len(loaded) < len(tasks):
            self._leases.release([task for task in tasks if all(each.task is not task for each in loaded)])
        if loaded:
            self._loop.call_soon_threadsafe(self._start, loaded, self._pace.take_slots(tasks))
        if claim.held_back:
            self._loop.call_soon_threadsafe(self._pace.hold_back, claim.held_back, times_freed)
        nudge(claim.unfinished)

    def tell_of_cancels(self, task_ids: list[str]) -> None:
        with own_connection():
            for loaded in load_canceled(task_ids):
                asyncio.run_coroutine_threadsafe(_run_without_lease(loaded), self._loop)

    def stop(self) -> None:
        """Lets running steps finish, within the grace period, and hands every task over."""
        self._stopping = True
        self._loop.call_soon_threadsafe(self._hand_over)
        deadline = time.monotonic() + settings.WORKER_GRACE_SECONDS
        while not self.is_idle and time.monotonic() < deadline:
            time.sleep(0.02)

    def _run_loop(self) -> None:
        while True:
            try:
                self._loop.run_forever()
            except (SystemExit, KeyboardInterrupt):  # asyncio lets these out of a task that a skill started
                logger.exception("A skill tried to end the worker")

    def _start(self, loaded: list[Loaded], slots_taken: Counter[int]) -> None:
        loading_files = [self._do(self._host_with_files(each)) for each in loaded if each.opening]
        try:
            self._host([each for each in loaded if not each.opening])
        finally:
            self._do(self._pace.free_once_started(slots_taken, loading_files))

    def _host(self, loaded: list[Loaded]) -> None:
        for each in loaded:
            self._turns[each.task.id, each.task.attempt] = HostedTurn(each, self._closed)
        if self._stopping:
            self._loop.call_soon(self._hand_over)

    async def _host_with_files(self, loaded: Loaded) -> None:
        await load_files(loaded)
        self._host([loaded])

    def _do(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        self._chores.add(chore := self._loop.create_task(work))
        chore.add_done_callback(self._chores.discard)
        return chore

    def _closed(self, hosted: HostedTurn) -> None:
        del self._turns[hosted.task.id, hosted.task.attempt]
        self._leases.release([hosted.task])
        self._pace.room_was_freed()

    def _abandon(self, task: TaskRow) -> None:
        if hosted := self._turns.get((task.id, task.attempt)):
            hosted.abandon()

    def _hand_over(self) -> None:
        for hosted in list(self._turns.values()):
            hosted.turn.hand_over()

    def _describe_running_turn(self) -> str:
        running = asyncio.current_task(self._loop)
        culprits = (hosted for hosted in list(self._turns.values()) if running in hosted.turn.family.members)
        return str(next(culprits, "work outside any skill"))


async def _run_without_lease(loaded: Loaded) -> None:
    """The turn's first write is refused, which closes it. So it can start no step."""
    if loaded.opening:
        await load_files(loaded)
    HostedTurn(loaded, lambda _: None)
