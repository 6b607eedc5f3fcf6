import asyncio
import uuid
from collections import Counter
from datetime import UTC, datetime

import pytest
from django.db import transaction
from django_scopes import ScopeError

from agenthall.values import to_json
from hall_agents.catalog.models import Agent
from hall_platform.batching import Batcher
from hall_platform.tenants.models import Tenant
from hall_tasks.store import sql
from hall_tasks.store.models import Event, JournalRecord, Task
from hall_tasks.store.rows import TaskRow, new_task_id
from hall_tasks.worker.claims import Slots, _share_out


@pytest.mark.parametrize("model", [Task, Event, JournalRecord])
def test_a_forgotten_tenant_raises(database, model):
    with pytest.raises(ScopeError):
        model.objects.count()


def test_the_hot_path_knows_every_column_of_a_task():
    assert set(TaskRow.__struct_fields__) == {field.column for field in Task._meta.concrete_fields}


async def test_a_plan_made_for_a_new_installation_does_not_read_every_task(database):
    now = datetime.now(UTC)
    owners = dict.fromkeys(["tenant_id", "agent_id", "version_id", "caller_id", "requester_id"], 1)
    fields = {"context_id": "c", "conversation": new_task_id(), "created_at": now, "status_at": now, "queue": "q"}
    rows = [TaskRow(id=new_task_id(), **owners, **fields) for _ in range(1000)]

    def grow(_):
        with transaction.atomic():
            sql.run("CREATE TEMP TABLE tasks_task (LIKE tasks_task INCLUDING ALL) ON COMMIT DROP")
            sql.run(sql.INSERT_TASKS, created=to_json(rows[:2]))
            sql.run("ANALYZE tasks_task")
            for _ in range(5):  # which prepares it
                sql.run(sql.UPDATE_TASKS, changed=to_json(rows[:1]), lease=1)
            sql.run(sql.INSERT_TASKS, created=to_json(rows[2:]))
            sql.run(sql.UPDATE_TASKS, changed=to_json(rows[:1]), lease=1)
            return sql.run("SELECT pg_stat_get_xact_tuples_returned('pg_temp.tasks_task_pkey'::regclass)")

    (entries_read,) = await Batcher(grow)(None)
    assert entries_read < 100


def test_task_ids_are_version_7():
    assert uuid.UUID(new_task_id()).version == 7


async def test_items_share_a_batch_and_a_bad_one_fails_alone(database):
    sizes = []

    def invert(numbers):
        sizes.append(len(numbers))
        return [sql.run("SELECT 60 / %(n)s::int", n=number)[0][0] for number in numbers]

    batched = Batcher(invert)
    outcomes = await asyncio.gather(*map(batched, [1, 2, 0, 3, 4]), return_exceptions=True)
    assert "division by zero" in str(outcomes.pop(2))
    assert (outcomes, sizes[0]) == ([60, 30, 20, 15], 5)


def test_busy_tenants_always_leave_room_for_a_newcomer():
    agents = [Agent(pk=number, tenant=Tenant(pk=number)) for number in range(4)]
    running = Counter()

    def claim(wanting):
        shares = _share_out(list(wanting), 256, [Slots(5000, running)], {})
        running.update({agent.tenant_id: share for agent, share in shares.items()})

    for _ in range(100):
        claim(agents[:3])
    claim(agents)
    assert running[3] > 0
    assert 4500 < running.total() <= 5000
