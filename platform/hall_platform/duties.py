"""Lets a sweeper's duty say when it has work, so that an idle platform asks about all of them in one statement."""

from collections.abc import Callable
from typing import Any, TypeVar

from django.db.models import QuerySet

Duty = TypeVar("Duty", bound=Callable[[], Any])

# A message to this Channels group makes the sweepers look at once.
WAKE_GROUP = "sweepers"

WORK_OF: dict[Callable[[], Any], Callable[[], QuerySet[Any]]] = {}


def when_any(rows: Callable[[], QuerySet[Any]]) -> Callable[[Duty], Duty]:
    """The duty runs only while there are such rows. Their query is built once, so it takes the time from `Now()`."""

    def register(duty: Duty) -> Duty:
        WORK_OF[duty] = rows
        return duty

    return register
