"""The sweeper's share. It skips rows that are locked, so any number of sweepers do each thing once."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC

from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Now
from django.utils import timezone
from django_scopes import scopes_disabled

from hall_platform.audit.log import record
from hall_platform.duties import when_any
from hall_tasks.approvals.deciders import deciders, describe_deciders
from hall_tasks.approvals.models import Approval, ApprovalStatus
from hall_tasks.approvals.news import inbox_changed
from hall_tasks.approvals.notices import announce, announce_to_owners

_BATCH = 50
# Approvals that agree on these have the same deciders.
_POLICY = ("tenant_id", "kind", "group", "escalate_to", "escalated", "quorum", "confirm", "requester_id", "stuck")


@when_any(lambda: _open().filter(escalated=False, escalate_at__lte=Now()))
def escalate() -> bool:
    with _taking(escalated=False, escalate_at__lte=timezone.now()) as approvals:
        for approval in approvals:
            approval.escalated, approval.announced = True, False
            approval.save(update_fields=["escalated", "announced"])
            record(approval.tenant_id, None, "approval.escalated", approval, to=approval.escalate_to)
            inbox_changed(approval.tenant_id)
    return len(approvals) == _BATCH


@when_any(lambda: _open().filter(announced=False))
def announce_approvals() -> bool:
    with _taking(announced=False) as approvals:
        for approval in approvals:
            approval.announced, stuck = True, _is_stuck(approval)
            if stuck != approval.stuck:
                approval.stuck = stuck
                inbox_changed(approval.tenant_id)
            approval.save(update_fields=["announced", "stuck"])
            (_tell_owners if stuck else _tell_deciders)(approval)
    return len(approvals) == _BATCH


@when_any(lambda: _open())
def notice_changed_groups() -> None:
    """People come and go while an approval waits. One that became stuck, or came free, is announced again."""
    with scopes_disabled():
        policies = list(_open().filter(announced=True).values(*_POLICY).distinct())
    for policy in policies:
        if _is_stuck(Approval(**policy)) != policy["stuck"]:
            with scopes_disabled(), transaction.atomic():
                free = _open().filter(**policy).select_for_update(skip_locked=True, no_key=True)
                Approval.objects.filter(pk__in=free.values("pk")).update(announced=False)


def _open() -> QuerySet[Approval]:
    return Approval.objects.filter(status=ApprovalStatus.OPEN)


@contextmanager
def _taking(**due: object) -> Iterator[list[Approval]]:
    with scopes_disabled(), transaction.atomic():
        rows = _open().filter(**due).select_related("tenant", "agent", "requester").order_by("created_at")
        yield list(rows.select_for_update(skip_locked=True, no_key=True, of=["self"])[:_BATCH])


def _is_stuck(approval: Approval) -> bool:
    return deciders(approval).count() < approval.quorum


def _tell_deciders(approval: Approval) -> None:
    lead = "Question" if approval.is_question else "Approval needed"
    if approval.revision > 1:
        lead = "Edited, approval needed again"
    elif approval.escalated:
        lead = "Escalated"
    voters = approval.votes.filter(revision=approval.revision).values("user")
    people = deciders(approval).exclude(pk__in=voters)
    announce(approval.tenant_id, people, f"{lead}: {approval.title}", _summary(approval), approval.link, approval.pk)


def _tell_owners(approval: Approval) -> None:
    remedy = "Too few people fit that. Add them, or cancel the task. Nobody may approve a task that they started."
    subject, text = f"Nobody can decide: {approval.title}", f"{_summary(approval)}\n{remedy}"
    announce_to_owners(approval.tenant_id, subject, text, approval.link, approval.pk)


def _summary(approval: Approval) -> str:
    behalf = f", on behalf of {approval.requester}" if approval.requester else ""
    deadline = (
        f" It expires on {approval.expires_at.astimezone(UTC):%d %b %Y at %H:%M} UTC." if approval.expires_at else ""
    )
    asker = f"The agent {approval.agent} of {approval.tenant} is asking{behalf}."
    return f"{asker} It takes {describe_deciders(approval)}.{deadline}"
