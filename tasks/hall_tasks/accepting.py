"""Stores callers' messages, many to a commit."""

import hashlib
import hmac
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.conf import settings

from agenthall.values import digest_of, digest_of_text
from hall_agents.catalog.directory import Served
from hall_platform.batching import Batcher
from hall_platform.callers.authentication import Principal
from hall_platform.refusals import Refusal
from hall_platform.telemetry.subjects import current_subject
from hall_tasks import lifecycle
from hall_tasks.errors import InvalidParams, TaskNotFound
from hall_tasks.store import sql
from hall_tasks.store.editing import Edit, editing
from hall_tasks.store.rows import Entry, TaskRow, as_uuid, new_task_id


@dataclass(slots=True)
class Submission:
    served: Served
    principal: Principal
    message: dict[str, Any]  # as ProtoJSON
    skill: str = ""
    request: dict[str, Any] = field(default_factory=dict)  # kept for the skill, if this starts a task
    # Each runs in the accepting transaction, unless the message is refused or is a repeat.
    also: Sequence[Callable[[Edit, TaskRow], None]] = ()
    trace: str = field(default_factory=lambda: current_subject.get().trace)
    task_id: str = field(init=False)
    is_follow_up: bool = field(init=False)
    fingerprint: str = field(init=False)

    def __post_init__(self) -> None:
        self.is_follow_up = bool(self.message.get("taskId"))
        self.task_id = self.message.get("taskId") or new_task_id()
        if self.served.agent.recognise_repeats and not self.principal.anonymous:
            self.fingerprint = digest_of((self.served.agent.pk, self.principal.caller_id, self.skill, self.message))
        else:
            self.fingerprint = os.urandom(16).hex()  # still recognises our own retry of the commit


@dataclass(slots=True)
class Accepted:
    task_id: str
    seq: int | None = None  # the last event that the message caused; None for a repeat
    created: tuple[TaskRow, Entry] | None = None  # a new task and its opening message


def accept_all(submissions: list[Submission]) -> list[Accepted | Refusal]:
    with editing(each.task_id for each in submissions if each.is_follow_up) as edit:
        # Only after the locks, so that a repeated answer sees the one that it waited for.
        seen = dict(sql.run(sql.FIND_MESSAGES, fingerprints=sql.array(each.fingerprint for each in submissions)))
        outcomes: list[Accepted | Refusal] = []
        for submission in submissions:
            if submission.fingerprint in seen:
                outcomes.append(Accepted(seen[submission.fingerprint]))
                continue
            try:
                accepted = _follow_up(edit, submission) if submission.is_follow_up else _start(edit, submission)
            except Refusal as refusal:
                outcomes.append(refusal)
                continue
            for hook in submission.also:
                hook(edit, edit.tasks[accepted.task_id])
            seen[submission.fingerprint] = accepted.task_id
            outcomes.append(accepted)
    return outcomes


accept: Batcher[Submission, Accepted] = Batcher(accept_all)


def owned_task(edit: Edit, task_id: str, served: Served, principal: Principal) -> TaskRow:
    task = edit.tasks.get(task_id)
    if task is None or (task.agent_id, task.caller_id) != (served.agent.pk, principal.caller_id):
        raise TaskNotFound
    return task


def conversation_of(served: Served, principal: Principal, context_id: str) -> str:
    """Callers who choose the same context id never share a conversation."""
    if principal.anonymous and not hmac.compare_digest(context_id.encode(), _sealed(context_id[:16]).encode()):
        return os.urandom(16).hex()  # strangers are told apart only by an id that we gave out
    return digest_of_text(f"{served.agent.pk}/{principal.caller_id}/{context_id}")


def _sealed(nonce: str) -> str:
    return nonce + hmac.new(settings.SECRET_KEY.encode(), f"context {nonce}".encode(), hashlib.sha256).hexdigest()[:16]


def _start(edit: Edit, submission: Submission) -> Accepted:
    served, principal, agent = submission.served, submission.principal, submission.served.agent
    context_id = submission.message.get("contextId") or (
        _sealed(os.urandom(8).hex()) if principal.anonymous else as_uuid(os.urandom(16).hex())
    )
    task = TaskRow(
        id=submission.task_id,
        tenant_id=agent.tenant_id,
        agent_id=agent.pk,
        version_id=served.version.pk,
        caller_id=principal.caller_id,
        requester_id=principal.requester_id,
        context_id=context_id,
        conversation=conversation_of(served, principal, context_id),
        skill=submission.skill,
        trial=served.trial,
        trace=submission.trace,
        created_at=edit.now,
        deadline=edit.now + agent.task_timeout if agent.task_timeout else None,
        status_at=edit.now,
        queue=agent.queue,
    )
    opening = len(edit.entries)
    lifecycle.submit(edit, task, submission.message, submission.fingerprint, submission.request)
    return Accepted(task.id, task.last_seq, (task, edit.entries[opening]))


def _follow_up(edit: Edit, submission: Submission) -> Accepted:
    task = owned_task(edit, submission.task_id, submission.served, submission.principal)
    if (submission.message.get("contextId") or task.context_id) != task.context_id:
        raise InvalidParams({"message.contextId": "It is not the context of that task"})
    lifecycle.receive(edit, task, submission.message, submission.fingerprint)
    return Accepted(task.id, task.last_seq)
