"""What a webhook is sent: the Task as it stood when the webhook was added, then what a stream would carry."""

from collections.abc import AsyncIterator

from agenthall.values import to_json
from hall_tasks.bindings.legacy import legacy_task_json
from hall_tasks.snapshots import Wanted, read_page, read_snapshot, update_json
from hall_tasks.store.models import EventKind
from hall_tasks.webhooks.leases import Leased


async def next_payloads(hook: Leased) -> AsyncIterator[tuple[int, str | None]]:
    """A page of the events after the cursor: each one's number and, unless it is not for webhooks, its payload."""
    if hook.cursor < hook.first_seq:
        yield hook.first_seq, await _whole_task(hook, hook.first_seq)
    if hook.cursor >= hook.last_seq:
        return
    context_id = to_json(hook.context_id)
    for entry in await read_page(hook.task_id, hook.cursor, hook.last_seq):
        if not hook.whole_tasks:
            yield entry.seq, update_json(entry, context_id)
        # A Task for each chunk would make the traffic grow with the square of the output.
        elif entry.last or entry.kind in (EventKind.STATUS, EventKind.PROGRESS):
            yield entry.seq, await _whole_task(hook, entry.seq)
        else:
            yield entry.seq, None


async def _whole_task(hook: Leased, seq: int) -> str:
    task = (await read_snapshot(Wanted(hook.task_id, hook.agent_id, hook.caller_id, seq))).to_json()
    return legacy_task_json(task) if hook.whole_tasks else f'{{"task":{task}}}'
