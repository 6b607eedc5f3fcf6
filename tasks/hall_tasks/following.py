"""Follows tasks' logs as they grow. Redis makes that quick; the database makes it complete."""

import asyncio
import contextvars
import logging
import weakref
from typing import Any

import msgspec

from hall_platform.database import in_database
from hall_platform.refusals import Unavailable
from hall_tasks.courier import EVENTS_GROUP
from hall_tasks.listening import listen
from hall_tasks.snapshots import read_page
from hall_tasks.store import sql
from hall_tasks.store.rows import Entry

_TICK_SECONDS = 0.5
_IDLE_TICKS = 4  # after these, a reader is woken with nothing, to keep its connection alive
_LONGEST_CHECK_TICKS = 10  # the log of a silent task is checked soon at first, then this often
_BUFFER_BYTES = 512 * 1024

logger = logging.getLogger(__name__)

_decode_entries = msgspec.msgpack.Decoder(list[Entry]).decode


class Follower:
    """One reader's place in one log. Create it before reading the snapshot, then set `seq` to the snapshot's."""

    __slots__ = ("_buffer", "_buffered", "_hub", "_idle", "_known", "_silent", "_waiter", "gone", "seq", "task_id")

    def __init__(self, task_id: str) -> None:
        self.task_id = task_id
        self.seq = 0
        self.gone = False  # the task was deleted
        self._known = 0  # the highest event number heard of
        self._buffer: list[Entry] = []
        self._buffered = 0
        self._waiter: asyncio.Future[None] | None = None
        self._idle = self._silent = 0
        self._hub = _Hub.of_running_loop()
        self._hub.followers.setdefault(task_id, set()).add(self)
        self._hub.in_use.set()

    def close(self) -> None:
        followers = self._hub.followers.get(self.task_id, set())
        followers.discard(self)
        if not followers:
            self._hub.followers.pop(self.task_id, None)

    async def read(self) -> list[Entry]:
        """The next events, with no gap. Empty after two idle seconds."""
        self._idle = 0
        while self._known <= self.seq and self._idle < _IDLE_TICKS:
            self._waiter = asyncio.get_running_loop().create_future()
            await self._waiter
        heard, self._buffer, self._buffered = self._buffer, [], 0
        entries = []
        for entry in heard:
            if entry.seq == self.seq + 1:
                entries.append(entry)
                self.seq += 1
        if not entries and self._known > self.seq:
            try:
                entries = await read_page(self.task_id, self.seq, self._known)
            except Unavailable:
                await asyncio.sleep(_TICK_SECONDS)
            else:
                self.gone = not entries
                self.seq += len(entries)
        return entries

    def hear_of(self, seq: int) -> None:
        if seq > self._known:
            self._known, self._silent = seq, 0
            self._wake()

    def hear(self, entry: Entry) -> None:
        # A slow reader's events are dropped, not queued. It finds them in the log.
        if entry.body and self._buffered < _BUFFER_BYTES:
            self._buffer.append(entry)
            self._buffered += len(entry.body) + 100
        self.hear_of(entry.seq)

    def tick(self) -> bool:
        """Returns whether it is time to check the log."""
        self._idle += 1
        if self._idle >= _IDLE_TICKS:
            self._wake()
        self._silent += 1
        return self._silent in (2, 3, 5) or self._silent % _LONGEST_CHECK_TICKS == 0

    def _wake(self) -> None:
        if self._waiter is not None and not self._waiter.done():
            self._waiter.set_result(None)


class _Hub:
    """One subscription and one clock for all of a process's followers."""

    _of_loop: weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, "_Hub"] = weakref.WeakKeyDictionary()

    def __init__(self) -> None:
        self.followers: dict[str, set[Follower]] = {}
        self.in_use = asyncio.Event()  # so that an idle process keeps no time
        self._unchecked: set[str] = set()
        work = (listen(EVENTS_GROUP, self._hear), self._keep_time(), self._check_logs())
        self._tasks = [asyncio.create_task(each, context=contextvars.Context()) for each in work]

    @classmethod
    def of_running_loop(cls) -> "_Hub":
        loop = asyncio.get_running_loop()
        return cls._of_loop.get(loop) or cls._of_loop.setdefault(loop, cls())

    def _hear(self, message: dict[str, Any]) -> None:
        if self.followers:
            for entry in _decode_entries(message["entries"]):
                for follower in self.followers.get(entry.task_id, ()):
                    follower.hear(entry)

    async def _keep_time(self) -> None:
        while await self.in_use.wait():
            await asyncio.sleep(_TICK_SECONDS)
            if not self.followers:
                self.in_use.clear()
            for task_id, followers in self.followers.items():
                for follower in followers:
                    if follower.tick():
                        self._unchecked.add(task_id)

    async def _check_logs(self) -> None:
        while await self.in_use.wait():
            await asyncio.sleep(_TICK_SECONDS)
            task_ids, self._unchecked = self._unchecked, set()
            if not task_ids:
                continue
            try:
                last_seqs = dict(await in_database(sql.run, sql.READ_LAST_SEQS, ids=sql.array(task_ids)))
            except Unavailable:
                pass
            except Exception:
                logger.exception("Logs could not be checked")
            else:
                for task_id in task_ids:
                    for follower in self.followers.get(task_id, ()):
                        # One that has begun on a task that is now missing learns so from an empty page.
                        follower.hear_of(last_seqs.get(task_id, follower.seq + 1 if follower.seq else 0))
