"""What happened to a task, from every table that knows, in order of time."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any

from django.db.models import F, Q, TextField
from django.db.models.functions import Substr
from pydantic_core import from_json

from agenthall.journal import Kind
from hall_console.web.tasks.log import Logged, read_log
from hall_tasks.approvals.models import Approval, Vote
from hall_tasks.store.models import EventKind, JournalRecord, Task
from hall_tasks.webhooks.models import Attempt

PAGE_SIZE = 60
CONVERSATION = [EventKind.MESSAGE, EventKind.STATUS, EventKind.PROGRESS, EventKind.ARTIFACT]
_SHOWN_OTHERWISE = [Kind.QUESTION, Kind.APPROVAL, Kind.FORM, Kind.CREDENTIAL]
_TEMPLATES: dict[str, str] = {Kind.TIMER: "timer", Kind.CHILD: "call", Kind.RELAY: "call"}
_RESULT_CHARACTERS = 2_000


@dataclass
class Entry:
    at: datetime
    kind: str  # names its template
    row: Any
    rank: int = 1  # orders what one commit stored

    @property
    def template(self) -> str:
        return f"console/timeline/{self.kind}.html"


def visible_kinds(develops: bool) -> list[str]:
    """Only those who may develop see tracebacks."""
    return [*CONVERSATION, EventKind.TRACEBACK] if develops else CONVERSATION


def entries_of(log: Sequence[Logged]) -> list[Entry]:
    # A status may only repeat a question or an approval, which are shown in their own right.
    said = {each.message.message_id for each in log if each.message and each.kind == EventKind.MESSAGE}
    for each in log:
        if each.kind != EventKind.STATUS or each.message is None:
            continue
        if each.message.message_id in said or "approvalId" in (each.message.metadata or {}):
            each.pieces = []
    return [Entry(each.at, each.kind, each, 0 if each.kind == EventKind.PROGRESS else 2) for each in log]


def _events(task: Task, rows: slice, develops: bool) -> Iterable[Entry]:
    return entries_of(read_log([task.pk], visible_kinds(develops), rows.start, rows.stop - rows.start))


def _steps(task: Task, rows: slice, develops: bool) -> Iterable[Entry]:
    """What a step returned or raised is as internal as a traceback."""
    records = JournalRecord.objects.filter(task=task).exclude(kind__in=_SHOWN_OTHERWISE)
    start = Substr("value", 1, _RESULT_CHARACTERS, output_field=TextField())
    records = records.annotate(start=start, child_is_paused=Q(request__contains='"prompt":'))
    for record in records.defer("request", "value").order_by("-started_at", "-key")[rows]:
        shown = develops and record.start and record.kind == Kind.STEP
        details = {
            "record": record,
            "took": record.updated_at - record.started_at,
            "result": from_json(record.start, allow_partial="trailing-strings") if shown else None,
            "cut": len(record.start or "") == _RESULT_CHARACTERS,
        }
        yield Entry(record.started_at, _TEMPLATES.get(record.kind, "step"), details)


def _approvals(task: Task, rows: slice, develops: bool) -> Iterable[Entry]:
    approvals = Approval.objects.filter(task=task).defer("request_json", "details_json").order_by("-created_at", "-pk")
    return (Entry(approval.created_at, "approval", approval) for approval in approvals[rows])


def _votes(task: Task, rows: slice, develops: bool) -> Iterable[Entry]:
    votes = Vote.objects.filter(approval__task=task).select_related("user").order_by("-pk")
    return (Entry(vote.at, "vote", vote) for vote in votes[rows])


def _attempts(task: Task, rows: slice, develops: bool) -> Iterable[Entry]:
    attempts = Attempt.objects.filter(webhook__task=task).annotate(url=F("webhook__url")).order_by("-at", "-seq")
    return (Entry(attempt.at, "attempt", attempt, 3) for attempt in attempts[rows])


# Each gives its rows newest first.
SOURCES: list[Callable[[Task, slice, bool], Iterable[Entry]]] = [_events, _steps, _approvals, _votes, _attempts]


def read_timeline(task: Task, skipped: Sequence[int], *, develops: bool) -> tuple[list[Entry], list[int]]:
    """A page in order of time and, if there is an earlier one, how many rows of each source it must skip."""
    starts = [*skipped, *[0] * len(SOURCES)][: len(SOURCES)]
    sources = [
        [(entry, number) for entry in source(task, slice(start, start + PAGE_SIZE + 1), develops)]
        for number, (source, start) in enumerate(zip(SOURCES, starts, strict=True))
    ]
    merged = heapq.merge(*sources, key=lambda item: (item[0].at, item[0].rank), reverse=True)
    page = list(islice(merged, PAGE_SIZE))
    used = Counter(number for _, number in page)
    earlier = [start + used[number] for number, start in enumerate(starts)] if next(merged, None) else []
    return [entry for entry, _ in reversed(page)], earlier
