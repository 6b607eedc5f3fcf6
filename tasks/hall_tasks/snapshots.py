"""A task as its caller sees it: its log, folded."""

import sys
from dataclasses import dataclass, field
from datetime import datetime

from agenthall.values import to_json
from agenthall.wire import TaskState, format_timestamp
from hall_platform.batching import ROW_BYTES, Batcher
from hall_tasks import bodies
from hall_tasks.errors import TaskNotFound
from hall_tasks.files.references import with_links
from hall_tasks.store import sql
from hall_tasks.store.models import EventKind
from hall_tasks.store.rows import Entry

_LIGHT_BYTES = 128 * 1024


@dataclass(slots=True)
class Snapshot:
    id: str
    context_id: str
    created_at: datetime
    seq: int  # the last event that it reflects
    weight: int = 0  # what it costs to read, as bytes
    state: str = TaskState.SUBMITTED
    status: str = ""
    history: list[str] = field(default_factory=list)
    artifacts: dict[str, list[str]] = field(default_factory=dict)

    def fold(self, kind: str, key: str, body: str) -> None:
        if kind == EventKind.CHUNK:
            self.artifacts[key].append(body)
        elif kind == EventKind.STATUS:
            self.state, self.status = key, body
        elif kind == EventKind.MESSAGE:
            self.history.append(body)
        elif kind == EventKind.ARTIFACT:
            self.artifacts[key] = [body]
        elif kind == EventKind.PROGRESS:
            self.state, self.status = TaskState.WORKING, body

    def to_json(self, history_length: int | None = None, *, always_artifacts: bool = False) -> str:
        status = self.status or bodies.status(self.state, None, format_timestamp(self.created_at))
        fields = [f'"id":"{self.id}","contextId":{to_json(self.context_id)},"status":{status}']
        if self.artifacts or always_artifacts:
            fields.append(f'"artifacts":[{",".join(map(bodies.joined_artifact, self.artifacts.values()))}]')
        if self.history and history_length != 0:
            fields.append(f'"history":[{",".join(self.history[-(history_length or 0) :])}]')
        return with_links(f"{{{','.join(fields)}}}", self.id)


def update_json(entry: Entry, context_id_json: str) -> str | None:
    """The event as a StreamResponse, or None if it is not one that streams and webhooks carry."""
    ids = f'"taskId":"{entry.task_id}","contextId":{context_id_json}'
    body = with_links(entry.body, entry.task_id)
    if entry.kind in (EventKind.CHUNK, EventKind.ARTIFACT):
        append = "true" if entry.kind == EventKind.CHUNK else "false"
        last = "true" if entry.last else "false"
        return f'{{"artifactUpdate":{{{ids},"artifact":{body},"append":{append},"lastChunk":{last}}}}}'
    if entry.kind in (EventKind.STATUS, EventKind.PROGRESS):
        return f'{{"statusUpdate":{{{ids},"status":{body}}}}}'
    return None


@dataclass(slots=True)
class Wanted:
    """A task to read. It is found only if it is this caller's, with this agent."""

    id: str
    agent_id: int
    caller_id: int
    upto: int | None = None  # as of this event
    history: bool = True
    artifacts: bool = True


def read_snapshots(wanted: list[Wanted], heaviest: int = sys.maxsize) -> list[Snapshot | TaskNotFound]:
    """A task that weighs more than `heaviest` comes without its log."""
    found: dict[int, Snapshot] = {}
    for number, *head, kinds, keys, texts in sql.run(sql.READ_SNAPSHOTS, wanted=to_json(wanted), heaviest=heaviest):
        snapshot = found[number] = Snapshot(wanted[number].id, *head)
        for kind, key, body in zip(kinds or (), keys or (), texts or (), strict=True):
            snapshot.fold(kind, key, body)
    return [found.get(number) or TaskNotFound() for number in range(len(wanted))]


def read_pages(cursors: list[tuple[str, int]]) -> list[list[Entry]]:
    """For each task id and event number, the next events."""
    pages: list[list[Entry]] = [[] for _ in cursors]
    wanted = to_json([{"id": task_id, "after": after} for task_id, after in cursors])
    for number, *fields in sql.run(sql.READ_EVENTS, wanted=wanted):
        pages[number].append(Entry(cursors[number][0], *fields))
    return pages


def read_light_snapshots(wanted: list[Wanted]) -> list[Snapshot | TaskNotFound]:
    return read_snapshots(wanted, _LIGHT_BYTES)


_read_light: Batcher[Wanted, Snapshot] = Batcher(read_light_snapshots)
_read_heavy: Batcher[Wanted, Snapshot] = Batcher(read_snapshots)
_read_pages: Batcher[tuple[str, int], list[Entry]] = Batcher(read_pages)


async def read_snapshot(wanted: Wanted) -> Snapshot:
    """Large tasks are read apart, a few at a time, so that they neither hold up small ones nor fill the memory."""
    snapshot = await _read_light(wanted, 0, wanted.agent_id)
    if snapshot.weight > _LIGHT_BYTES:
        return await _read_heavy(wanted, snapshot.weight, wanted.agent_id)
    return snapshot


async def read_page(task_id: str, after: int, last_known: int) -> list[Entry]:
    return await _read_pages((task_id, after), ROW_BYTES * min(last_known - after, sql.PAGE_EVENTS), task_id)
