"""A task's snapshot and what follows it, for one reader."""

import time
from collections.abc import Collection
from typing import NamedTuple, Self

from agenthall.values import to_json
from hall_tasks.calls import Call
from hall_tasks.errors import TaskNotFound
from hall_tasks.following import Follower
from hall_tasks.snapshots import Snapshot, update_json
from hall_tasks.store.models import EventKind
from hall_tasks.store.rows import Entry

_RECHECK_SECONDS = 0.5


class Frame(NamedTuple):
    seq: int
    json: str  # a StreamResponse
    final: bool


class TaskStream:
    """Iterate over it for lists of frames, where an empty list asks for a keep-alive. It must be closed."""

    def __init__(
        self, call: Call, follower: Follower, snapshot: Snapshot, ends_at: Collection[str], history_length: int | None
    ) -> None:
        self._call = call
        self._follower = follower
        self._snapshot: Snapshot | None = snapshot
        self._context_id = to_json(snapshot.context_id)
        self._ends_at = ends_at
        self._history_length = history_length
        self._ended = snapshot.state in ends_at
        self._checked_at = time.monotonic()
        follower.seq = snapshot.seq

    def close(self) -> None:
        self._follower.close()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> list[Frame]:
        if self._snapshot:
            snapshot, self._snapshot = self._snapshot, None
            return [Frame(snapshot.seq, f'{{"task":{snapshot.to_json(self._history_length)}}}', self._ended)]
        if self._ended:
            raise StopAsyncIteration
        entries = await self._read()
        final = entries[-1] if self._ended else None
        updates = ((entry, update_json(entry, self._context_id)) for entry in entries)
        return [Frame(entry.seq, update, entry is final) for entry, update in updates if update]

    async def outcome(self) -> str:
        """Instead of iterating: the Task as it stands when the stream would end."""
        assert self._snapshot
        while not self._ended:
            for entry in await self._read():
                self._snapshot.fold(entry.kind, entry.key, entry.body)
        return self._snapshot.to_json(self._history_length)

    async def _read(self) -> list[Entry]:
        entries = await self._follower.read()
        if time.monotonic() > self._checked_at + _RECHECK_SECONDS:
            await self._call.recheck()
            self._checked_at = time.monotonic()
        if self._follower.gone:
            raise TaskNotFound
        for number, entry in enumerate(entries):
            if entry.kind == EventKind.STATUS and entry.key in self._ends_at:
                self._ended = True
                return entries[: number + 1]
        return entries
