from django.db.models import QuerySet

from hall_platform.people.models import User
from hall_tasks.approvals.deciders import waiting_for
from hall_tasks.approvals.models import Approval

MAX_COUNTED = 999


def count(approvals: QuerySet[Approval]) -> str:
    """As a badge shows it: nothing for none, and no more work for a million than for a thousand."""
    found = approvals.order_by().values("pk")[: MAX_COUNTED + 1].count()
    return f"{MAX_COUNTED}+" if found > MAX_COUNTED else str(found or "")


def count_waiting(person: User) -> str:
    return count(waiting_for(person))
