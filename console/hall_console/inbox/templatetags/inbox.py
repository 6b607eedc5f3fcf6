from datetime import timedelta

from django import template
from django.utils import timezone

from hall_console.inbox.counts import count_waiting
from hall_console.web.parts import render_parts
from hall_tasks.approvals.deciders import describe_deciders
from hall_tasks.approvals.models import Approval, Vote

register = template.Library()
register.filter(count_waiting)
register.filter(describe_deciders)
register.simple_tag(render_parts)


@register.filter
def time_left(approval: Approval) -> timedelta | None:
    return max(approval.expires_at - timezone.now(), timedelta(seconds=1)) if approval.expires_at else None


@register.filter
def is_urgent(approval: Approval) -> bool:
    left = time_left(approval)
    return left is not None and left < timedelta(hours=1)


@register.filter
def edit_rows(vote: Vote) -> list[dict[str, object]]:
    return [{"Field": name, "Before": edit["before"], "After": edit["after"]} for name, edit in vote.edits.items()]
