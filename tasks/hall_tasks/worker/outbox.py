"""Gets one turn's changes into the database: in order, once each, and only while the task is that turn's."""

import asyncio
import contextvars
import logging
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field

from django.conf import settings

from agenthall.errors import TurnOver
from agenthall.journal import Change, Chunk, Ended, Ending, Progress, Record
from agenthall.values import storable_text
from agenthall.wire import TaskState
from hall_platform.batching import ROW_BYTES, Batcher
from hall_platform.refusals import Unavailable
from hall_tasks import lifecycle
from hall_tasks.files.folders import Folder, patiently_in_storage
from hall_tasks.files.turns import store_files, with_large_files
from hall_tasks.store.editing import editing
from hall_tasks.store.rows import TaskRow

_RETRY_SECONDS = 0.25
_MAX_CHANGES = 500
_MAX_BYTES = 2**20
_LARGEST_WRITE = 64 * 2**20  # a much larger one would time out, and be tried for ever
_UNSTORABLE = "The agent produced something that could not be stored."

logger = logging.getLogger(__name__)

_outside_any_turn = contextvars.Context()


@dataclass(slots=True)
class _Write:
    task_id: str
    attempt: int
    number: int
    changes: list[Change] = field(default_factory=list)
    size: int = 0
    waiters: list[asyncio.Future[bool]] = field(default_factory=list)


def write_all(writes: list[_Write]) -> list[bool]:
    with editing(write.task_id for write in writes) as edit:
        return [
            write.task_id in edit.tasks
            and lifecycle.write(edit, edit.tasks[write.task_id], write.attempt, write.number, write.changes)
            for write in writes
        ]


_writes: Batcher[_Write, bool] = Batcher(write_all)
writes_caught_up = _writes.catch_up


class Outbox:
    """One write is in flight at a time, and what the turn adds meanwhile makes up the next."""

    def __init__(self, task: TaskRow, stop_turn: Callable[[], None], on_close: Callable[[], None]) -> None:
        self._task = task
        self._next = _Write(task.id, task.attempt, 1)
        self._in_flight: _Write | None = None
        self._stop_turn = stop_turn
        self._on_close = on_close
        self._closed = False

    def add(self, change: Change) -> None:
        if self._closed:
            return
        if self._in_flight is None and not self._next.changes:
            asyncio.get_running_loop().call_soon(self._send_next, context=_outside_any_turn)
        self._next.changes.append(change)
        self._next.size += _size_of(change)

    async def commit(self) -> None:
        write = self._next if self._next.changes else self._in_flight
        if write and not self._closed:
            write.waiters.append(asyncio.get_running_loop().create_future())
            if await write.waiters[-1]:
                return
        if self._closed:
            raise TurnOver

    async def keep_pace(self) -> None:
        if len(self._next.changes) >= _MAX_CHANGES or self._next.size >= _MAX_BYTES:
            await self.commit()

    def close(self) -> None:
        if not self._closed:
            self._closed = True
            for write in filter(None, (self._in_flight, self._next)):
                _resolve(write, stored=False)
            self._on_close()
            self._stop_turn = self._on_close = lambda: None  # no cycle, so large outputs are freed at once

    def _send_next(self) -> None:
        self._in_flight = None
        if self._next.changes and not self._closed:
            write = self._in_flight = self._next
            self._next = _Write(write.task_id, write.attempt, write.number + 1)
            self._send()

    def _send(self) -> None:
        write = self._in_flight
        assert write
        outputs = with_large_files(write.changes) if write.size > settings.FILE_INLINE_BYTES else None
        is_small = not outputs and write.size <= _LARGEST_WRITE
        self._storing = self._store(write) if is_small else asyncio.ensure_future(self._store_large(write, outputs))
        self._storing.add_done_callback(self._sent)

    def _store(self, write: _Write) -> asyncio.Future[bool]:
        return _writes(write, write.size + ROW_BYTES * len(write.changes), self._task.tenant_id)

    async def _store_large(self, write: _Write, outputs: list[Chunk | Progress] | None) -> bool:
        if outputs:
            await patiently_in_storage(store_files, Folder(self._task.tenant_id, self._task.id), outputs)
        write.size = sum(map(_size_of, write.changes))
        if write.size > _LARGEST_WRITE:
            raise ValueError(f"A step's result or an artifact may hold {_LARGEST_WRITE // 2**20} MiB. Use a File.")
        return await self._store(write)

    def _sent(self, outcome: asyncio.Future[bool]) -> None:
        write, error = self._in_flight, outcome.exception()
        assert write
        last = write.changes[-1]
        if self._closed:
            return
        if isinstance(error, Unavailable):
            asyncio.get_running_loop().call_later(_RETRY_SECONDS, self._send)
        elif error and not (isinstance(last, Ended) and last.reason == _UNSTORABLE):
            logger.error("A write of task %s failed", write.task_id, exc_info=error)
            self._stop_turn()
            details = storable_text("".join(traceback.format_exception(error))[-10_000:])
            write.changes, write.size = [Ended(TaskState.FAILED, _UNSTORABLE, details)], 0
            self._send()
        elif error or not outcome.result():
            self._stop_turn()
            self.close()
        elif isinstance(last, Ending):
            self.close()
        else:
            _resolve(write, stored=True)
            self._send_next()


def _size_of(change: Change) -> int:
    if isinstance(change, Chunk | Progress):
        return sum(map(len, change.parts))
    return len(change.value or "") + len(change.request or "") if isinstance(change, Record) else 0


def _resolve(write: _Write, *, stored: bool) -> None:
    for waiter in write.waiters:
        if not waiter.done():
            waiter.set_result(stored)
