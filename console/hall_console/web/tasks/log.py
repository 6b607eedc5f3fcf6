"""Reads a page of tasks' logs for people. Its work is bounded, however long the logs and large the events."""

import uuid
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby
from typing import Any

import msgspec
from django.db.models import Case, F, Func, IntegerField, QuerySet, Sum, When, Window

from agenthall.wire import Artifact, Message, Part, TaskStatus
from hall_tasks.files.references import with_links
from hall_tasks.store.models import Event, EventKind

PAGE_BYTES = 2**20
MAX_CHUNKS = 4_000
MAX_SHOWN_PARTS = 50


@dataclass
class Piece:
    """A part, with its place in the log, which is where a file is downloaded from."""

    part: Part
    seq: int
    index: int


@dataclass
class Logged:
    """An event; for an artifact, together with its chunks."""

    task_id: uuid.UUID
    seq: int
    kind: str
    key: str
    at: datetime
    last: bool
    size: int
    body: str | None  # None if the page has no room for it
    chunks: list[tuple[int, str]] = field(default_factory=list)
    cut: bool = False  # some of its chunks or parts are left out
    replaced: bool = False
    message: Message | None = None
    name: str = ""
    pieces: list[Piece] = field(default_factory=list)


class _Chunk(msgspec.Struct):
    parts: list[dict[str, Any]]


_decode_chunk = msgspec.json.Decoder(_Chunk).decode


def read_log(task_ids: Sequence[uuid.UUID], kinds: Iterable[str], start: int, count: int) -> list[Logged]:
    """Newest first, skipping `start` events."""
    events = Event.objects.filter(task__in=task_ids, kind__in=kinds).order_by("-task", "-seq")
    wanted = list(events.values_list("task", "seq")[start : start + count])
    if not wanted:
        return []
    if len(task_ids) == 1:
        events = events.filter(seq__range=(wanted[-1][1], wanted[0][1]))
    log = [Logged(*row) for row in _within_budget(events, "-task", "-seq")[:count]]
    _add_chunks([each for each in log if each.kind == EventKind.ARTIFACT])
    for each in log:
        unpack(each, MAX_SHOWN_PARTS)
    return log


def read_whole(task_id: uuid.UUID, seq: int) -> Logged | None:
    """One event with nothing left out."""
    events = Event.objects.filter(task=task_id).annotate(size=_size()).order_by("seq")
    row = events.filter(seq=seq).values_list(*_COLUMNS, "body").first()
    if row is None:
        return None
    logged = Logged(*row)
    if logged.kind == EventKind.ARTIFACT:
        later = events.filter(seq__gt=seq, key=logged.key, kind__in=[EventKind.ARTIFACT, EventKind.CHUNK])
        for number, kind, body, last in later.values_list("seq", "kind", "body", "last"):
            if kind == EventKind.ARTIFACT:
                logged.replaced = True
                break
            logged.chunks.append((number, body))
            logged.last = last
    unpack(logged, None)
    return logged


_COLUMNS = ["task", "seq", "kind", "key", "at", "last", "size"]


def _size() -> Func:
    return Func(F("body"), function="octet_length", output_field=IntegerField())  # known without reading the body


def _within_budget(events: QuerySet[Event], *order: str) -> QuerySet[Any]:
    small = Case(When(size__lte=PAGE_BYTES, then="size"), default=0)
    sized = events.annotate(size=_size()).alias(so_far=Window(Sum(small), order_by=order))
    shown = Case(When(size__lte=PAGE_BYTES, so_far__lte=PAGE_BYTES, then="body"))
    return sized.annotate(shown=shown).order_by(*order).values_list(*_COLUMNS, "shown")


def _add_chunks(artifacts: list[Logged]) -> None:
    if not artifacts:
        return
    versions = {(each.task_id, each.seq): each for each in artifacts}
    events = Event.objects.filter(
        task__in={each.task_id for each in artifacts},
        seq__gte=min(each.seq for each in artifacts),
        kind__in=[EventKind.ARTIFACT, EventKind.CHUNK],
        key__in={each.key for each in artifacts},
    )
    rows = list(_within_budget(events, "-task", "seq")[:MAX_CHUNKS])
    current: defaultdict[tuple[uuid.UUID, str], Logged | None] = defaultdict(lambda: None)
    for task_id, seq, kind, key, _, last, _, body in rows:
        artifact = current[task_id, key]
        if kind == EventKind.ARTIFACT:
            if artifact:
                artifact.replaced = True
            current[task_id, key] = versions.get((task_id, seq))
        elif artifact:
            artifact.last, artifact.cut = last, artifact.cut or body is None
            if not artifact.cut:
                artifact.chunks.append((seq, body))
    if len(rows) == MAX_CHUNKS:
        for artifact in artifacts:
            artifact.cut |= not (artifact.last or artifact.replaced)


def unpack(logged: Logged, most: int | None) -> None:
    if logged.body is None:
        return
    body = with_links(logged.body, logged.task_id)
    parts: list[Part] = []
    if logged.kind in (EventKind.ARTIFACT, EventKind.CHUNK):
        artifact = Artifact.model_validate_json(body)
        logged.name, parts = artifact.name or "", artifact.parts
    elif logged.kind == EventKind.MESSAGE:
        logged.message = Message.model_validate_json(body)
    elif logged.kind in (EventKind.STATUS, EventKind.PROGRESS):
        logged.message = TaskStatus.model_validate_json(body).message
    pieces = [Piece(part, logged.seq, n) for n, part in enumerate(logged.message.parts if logged.message else parts)]
    if logged.chunks:
        pieces = _joined(pieces, [(seq, with_links(chunk, logged.task_id)) for seq, chunk in logged.chunks])
    logged.pieces = pieces[:most]
    logged.cut |= len(pieces) > len(logged.pieces)


def _joined(first: list[Piece], chunks: list[tuple[int, str]]) -> list[Piece]:
    """Text that was streamed in chunks reads as one."""
    flat = [(piece.part.to_dict(), piece.seq, piece.index) for piece in first]
    flat += [(part, seq, index) for seq, body in chunks for index, part in enumerate(_decode_chunk(body).parts)]
    pieces = []
    for is_text, run in groupby(flat, key=lambda item: "text" in item[0]):
        if is_text:
            pieces.append(Piece(Part(text="".join(part["text"] for part, _, _ in run)), 0, 0))
        else:
            pieces += [Piece(Part.model_validate(part), seq, index) for part, seq, index in run]
    return pieces
