"""A task's snapshot and what follows it, for one reader."""

import time
from collections.abc import Collection
from contextlib import ExitStack
from typing import NamedTuple, Self

import msgspec

from agenthall.replies import reply_id
from agenthall.values import to_json
from agenthall.wire import TaskState
from hall_tasks.calls import Call
from hall_tasks.errors import TaskNotFound
from hall_tasks.files.references import with_links
from hall_tasks.following import Follower
from hall_tasks.snapshots import Snapshot, update_json
from hall_tasks.store.models import EventKind
from hall_tasks.store.rows import Entry

# Auth-required, with the credential to come out of band. A stream stays open through it (section 7.6.1).
AWAITS_CREDENTIAL = "awaits credential"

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
        self._ended = _phase(snapshot.state, snapshot.status) in ends_at
        self._checked_at = time.monotonic()
        self.held: ExitStack | None = None  # released on closing
        follower.seq = snapshot.seq

    def past_snapshot(self) -> Self:
        """Only a later status ends the stream, whatever state the task is in now."""
        self._ended = False
        return self

    def close(self) -> None:
        self._follower.close()
        if self.held:
            self.held.close()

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
        """Instead of iterating: the SendMessageResponse, with the Task as it stands when the stream would end."""
        assert self._snapshot
        while not self._ended:
            for entry in await self._read():
                self._snapshot.fold(entry.kind, entry.key, entry.body)
        return f'{{"task":{self._snapshot.to_json(self._history_length)}}}'

    async def _read(self) -> list[Entry]:
        entries = await self._fetch()
        for number, entry in enumerate(entries):
            if entry.kind == EventKind.STATUS and _phase(entry.key, entry.body) in self._ends_at:
                self._ended = True
                return entries[: number + 1]
        return entries

    async def _fetch(self) -> list[Entry]:
        entries = await self._follower.read()
        if time.monotonic() > self._checked_at + _RECHECK_SECONDS:
            await self._call.recheck()
            self._checked_at = time.monotonic()
        if self._follower.gone:
            raise TaskNotFound
        return entries


class ReplyOrTask(TaskStream):
    """For a skill that may answer with a bare Message: it shows nothing until the skill's first output decides."""

    def __init__(
        self, call: Call, follower: Follower, snapshot: Snapshot, ends_at: Collection[str], history_length: int | None
    ) -> None:
        super().__init__(call, follower, snapshot, ends_at, history_length)
        self._reply_id = reply_id(snapshot.id)
        self._reply: Frame | None = None
        self._held: list[Entry] = []
        # A repeated message finds the task under way, or over.
        self._undecided = not snapshot.artifacts and snapshot.state in (TaskState.SUBMITTED, TaskState.WORKING)
        if list(snapshot.artifacts) == [self._reply_id] and len(snapshot.history) <= 1:
            self._answer_with(snapshot.seq, snapshot.artifacts[self._reply_id][0])

    async def __anext__(self) -> list[Frame]:
        if self._undecided:
            await self._look_ahead()
        if self._undecided:
            return []
        reply, self._reply = self._reply, None
        return [reply] if reply else await super().__anext__()

    async def outcome(self) -> str:
        while self._undecided:
            await self._look_ahead()
        return self._reply.json if self._reply else await super().outcome()

    async def _look_ahead(self) -> None:
        entries = await super()._fetch()
        self._held += entries
        if first := next(filter(_is_output, entries), None):
            self._undecided = False
            if first.key == self._reply_id:
                self._answer_with(first.seq, first.body)

    async def _fetch(self) -> list[Entry]:
        held, self._held = self._held, []
        return held or await super()._fetch()

    def _answer_with(self, seq: int, artifact_json: str) -> None:
        artifact = msgspec.json.decode(with_links(artifact_json, self._follower.task_id))
        message = {"messageId": self._reply_id, "contextId": msgspec.Raw(self._context_id), "role": "ROLE_AGENT"}
        message |= {name: artifact[name] for name in ("parts", "metadata") if name in artifact}
        self._reply, self._snapshot, self._ended = Frame(seq, to_json({"message": message}), True), None, True


def _phase(state: str, status: str) -> str:
    return AWAITS_CREDENTIAL if state == TaskState.AUTH_REQUIRED and '"credentialUrl":' in status else state


def _is_output(entry: Entry) -> bool:
    if entry.kind == EventKind.STATUS:
        return entry.key != TaskState.WORKING
    return entry.kind in (EventKind.ARTIFACT, EventKind.PROGRESS)
