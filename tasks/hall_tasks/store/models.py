"""Tasks, their logs and their journals. Read them with the ORM; change them only through `hall_tasks.lifecycle`."""

from typing import ClassVar, Self

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django_scopes import ScopedManager

from agenthall.journal import Status
from agenthall.wire import TERMINAL_STATES, TaskState
from hall_agents.catalog.models import Agent, AgentVersion
from hall_platform.callers.models import Caller
from hall_platform.tenants.models import Tenant, TenantOwned

_STATES = [(state.value, state.name.replace("_", " ").capitalize()) for state in list(TaskState)[1:]]

PAUSED = Q(queued_at=None, lease_until=None) & ~Q(state__in=sorted(map(str, TERMINAL_STATES)))
# Every task that has not ended, in three parts that each have a small index.
OPEN = Q(queued_at__isnull=False) | Q(lease_until__isnull=False) | PAUSED
# Few tasks end so, which makes an index of them cheap, and a search for them without one long.
_ENDED_UNFINISHED = Q(state__in=sorted(map(str, TERMINAL_STATES - {TaskState.COMPLETED})))


class Task(TenantOwned):
    id = models.UUIDField(primary_key=True)  # version 7, so ordered by time
    # Each foreign key and index slows every task. The version's key already holds its tenant and agent in place.
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="+", db_index=False, db_constraint=False)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="+", db_index=False, db_constraint=False)
    version = models.ForeignKey(AgentVersion, models.RESTRICT, related_name="+", db_index=False)
    caller = models.ForeignKey(Caller, models.RESTRICT, related_name="+", db_index=False)
    requester = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", db_index=False)
    context_id = models.TextField()
    conversation = models.UUIDField(help_text="The context, together with its agent and caller.")
    skill = models.TextField(blank=True)
    trial = models.BooleanField(help_text="Started by the publishing gate, so left out of inboxes and statistics.")
    trace = models.TextField(db_default="", blank=True, help_text="The W3C `traceparent`, then any `tracestate`.")
    observers = ArrayField(models.TextField(), help_text="Who is told of each change; see `store.editing.OBSERVERS`.")
    created_at = models.DateTimeField()
    deadline = models.DateTimeField(null=True)

    state = models.TextField(choices=_STATES)
    status_at = models.DateTimeField()
    status_seq = models.PositiveIntegerField(help_text="The event that holds the present status.")
    last_seq = models.PositiveIntegerField()
    size = models.PositiveBigIntegerField(help_text="Characters in the log and the journal.")
    journaled = models.BooleanField()
    asking = models.TextField(blank=True, help_text="The key of the wait last put to the caller.")

    queue = models.TextField()
    queued_at = models.DateTimeField(null=True)
    lease_until = models.DateTimeField(null=True)
    attempt = models.PositiveIntegerField()
    writes = models.PositiveIntegerField(help_text="How many of the attempt's writes are stored.")
    losses = models.PositiveSmallIntegerField(help_text="Leases lost since the task last paused.")
    alone = models.BooleanField(help_text="The attempt has a process to itself.")
    crashes = models.PositiveSmallIntegerField(help_text="Leases lost while alone.")

    class Meta:
        indexes = [
            models.Index(fields=["tenant", "id"], name="task_by_tenant"),
            models.Index(fields=["caller", "agent", "status_at", "id"], name="task_by_caller"),
            models.Index(fields=["conversation", "id"], name="task_by_conversation"),
            models.Index(fields=["agent", "queued_at"], name="task_queued", condition=Q(queued_at__isnull=False)),
            models.Index(fields=["lease_until"], name="task_leased", condition=Q(lease_until__isnull=False)),
            models.Index(fields=["tenant"], name="task_paused", condition=PAUSED),
            models.Index(fields=["tenant", "state", "id"], name="task_unfinished", condition=_ENDED_UNFINISHED),
            models.Index(fields=["deadline"], name="task_deadline", condition=Q(deadline__isnull=False)),
            models.Index(fields=["losses"], name="task_suspect", condition=Q(losses__gte=2, queued_at__isnull=False)),
        ]
        constraints = [
            # Prevents two turns at once.
            models.CheckConstraint(condition=Q(queued_at=None) | Q(lease_until=None), name="queued_or_leased"),
            # Prevents a turn after the end.
            models.CheckConstraint(
                condition=Q(queued_at=None, lease_until=None) | ~Q(state__in=sorted(map(str, TERMINAL_STATES))),
                name="ended_tasks_do_not_run",
            ),
        ]

    def __str__(self) -> str:
        return str(self.id)


class EventKind:
    MESSAGE = "message"  # a Message of the history
    STATUS = "status"  # a TaskStatus; the key is its state
    PROGRESS = "progress"  # a TaskStatus from `ctx.progress`; the key lets a replay skip it
    ARTIFACT = "artifact"  # an Artifact that is new, or replaces the one with that key
    CHUNK = "chunk"  # an Artifact whose parts are appended to the one with that key
    REQUEST = "request"  # what came with the opening message
    TRACEBACK = "traceback"  # plain text, never shown to the caller


class TaskOwned(models.Model):
    # Rows are written only under their task's lock, so a foreign key check for each chunk would add nothing.
    task = models.ForeignKey(Task, models.CASCADE, related_name="+", db_index=False, db_constraint=False)

    objects: ClassVar[models.Manager[Self]] = ScopedManager(tenant="task__tenant")

    class Meta:
        abstract = True


class Event(TaskOwned):
    """An entry in a task's append-only log, which holds all of its messages, statuses and artifacts."""

    pk = models.CompositePrimaryKey("task", "seq")
    seq = models.PositiveIntegerField()
    kind = models.TextField()
    key = models.TextField(blank=True)
    body = models.TextField()  # JSON as text, because jsonb refuses NUL and rewrites numbers
    last = models.BooleanField(help_text="The artifact ends here.")
    at = models.DateTimeField()
    fingerprint = models.UUIDField(null=True, help_text="Recognises a caller's message when it is sent again.")

    class Meta:
        constraints = [
            # Prevents two tasks from one message sent to two web processes at once.
            models.UniqueConstraint(
                fields=["fingerprint"], condition=Q(fingerprint__isnull=False), name="message_accepted_once"
            )
        ]


class JournalRecord(TaskOwned):
    """A stored `agenthall.journal.Record`."""

    pk = models.CompositePrimaryKey("task", "key")
    key = models.TextField()
    kind = models.TextField()
    name = models.TextField()
    digest = models.TextField()
    status = models.TextField()
    request = models.TextField(null=True)
    value = models.TextField(null=True)
    expires_at = models.DateTimeField(null=True)
    tries = models.PositiveIntegerField()
    started_at = models.DateTimeField()
    updated_at = models.DateTimeField()

    class Meta:
        indexes = [
            models.Index(
                fields=["expires_at"], name="wait_due", condition=Q(status=Status.OPEN.value, expires_at__isnull=False)
            )
        ]
