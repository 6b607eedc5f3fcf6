"""What the runtime counts as it happens, because the database keeps no cheap record of it."""

from datetime import datetime

from agenthall.wire import TERMINAL_STATES
from hall_tasks.store.rows import TaskRow
from hall_tasks.telemetry.tally import count, observe

# The first label of each of these is an agent's id, except that of REQUEST.
ACCEPTED, ENDED, LEASE_LOST, WEBHOOK_TRIED = "accepted", "ended", "lease lost", "webhook tried"
QUEUE_WAIT, DURATION, REQUEST = "queue wait", "duration", "request"


def count_changes(tasks: list[TaskRow], stored: dict[str, TaskRow], now: datetime) -> None:
    """Call it after the commit. `stored` holds the tasks as they were before."""
    for task in tasks:
        before = stored.get(task.id)
        if task.trial:
            continue
        if before is None:
            count((ACCEPTED, task.agent_id))
        elif task.losses > before.losses:
            count((LEASE_LOST, task.agent_id))
        # A task that changed workers is queued as of its creation, which is not how long it waited.
        elif task.lease_until and before.queued_at and (before.attempt == 0 or before.queued_at != task.created_at):
            observe((QUEUE_WAIT, task.agent_id), (now - before.queued_at).total_seconds())
        if task.state in TERMINAL_STATES and not (before and before.state in TERMINAL_STATES):
            count((ENDED, task.agent_id, task.state))
            observe((DURATION, task.agent_id), (now - task.created_at).total_seconds())
