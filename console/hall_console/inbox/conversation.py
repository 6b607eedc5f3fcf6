"""What was said and made in a task so far, as far as an approver needs it."""

from dataclasses import dataclass
from datetime import datetime

from agenthall.wire import Artifact, Message, Part, Role
from hall_tasks.files.references import with_links
from hall_tasks.store.models import Event, EventKind, Task

_MAX_ENTRIES = 20
_MAX_CHUNKS = 2000


@dataclass
class Entry:
    author: str
    at: datetime
    pieces: list[tuple[int, list[Part]]]  # each with the number of the event that holds its files
    name: str = ""  # an artifact's


@dataclass
class Conversation:
    entries: list[Entry]
    is_abridged: bool


def conversation_of(task: Task) -> Conversation:
    """The opening message, and the latest messages and artifacts."""
    events = Event.objects.filter(task=task)
    latest = list(events.filter(kind__in=[EventKind.MESSAGE, EventKind.ARTIFACT]).order_by("-seq")[:_MAX_ENTRIES])
    skips_some = bool(latest) and latest[-1].seq > 1
    entries: dict[object, Entry] = {}
    for event in [*(events.filter(seq=1) if skips_some else ()), *reversed(latest)]:
        if event.kind == EventKind.MESSAGE:
            message = Message.model_validate_json(with_links(event.body, task.pk))
            author = task.caller.name if message.role == Role.USER else task.agent.slug
            entries[event.seq] = Entry(author, event.at, [(event.seq, message.parts)])
        else:  # it replaces an earlier one with its key
            artifact = Artifact.model_validate_json(with_links(event.body, task.pk))
            entries[event.key] = Entry(task.agent.slug, event.at, [(event.seq, artifact.parts)], artifact.name or "")
    keys = [key for key in entries if isinstance(key, str)]
    chunks = events.filter(kind=EventKind.CHUNK, key__in=keys).order_by("seq").values_list("seq", "key", "body")
    shown = list(chunks[:_MAX_CHUNKS])
    for seq, key, body in shown:
        if seq > entries[key].pieces[0][0]:
            _append(entries[key], seq, Artifact.model_validate_json(with_links(body, task.pk)).parts)
    return Conversation(list(entries.values()), skips_some or len(shown) == _MAX_CHUNKS)


def _append(entry: Entry, seq: int, parts: list[Part]) -> None:
    """Streamed text reads as one text."""
    before = entry.pieces[-1][1]
    if before and all(part.text is not None for part in [before[-1], *parts]):
        before[-1] = Part(text="".join(part.text or "" for part in [before[-1], *parts]))
    else:
        entry.pieces.append((seq, parts))
