"""One tenant's load leaves room for the others, and takes no more memory than it must."""

import asyncio
import base64
import gc
import itertools
import subprocess
import sys
import weakref
from types import SimpleNamespace

import pytest

from hall_agents.catalog.directory import find_served
from hall_agents.catalog.models import Agent
from hall_platform.batching import Batcher
from hall_platform.callers.authentication import Principal
from hall_platform.tenants.models import Tenant
from hall_tasks import lifecycle
from hall_tasks.accepting import Submission, accept_all
from hall_tasks.bindings.exchange import Exchange
from hall_tasks.snapshots import Wanted, read_light_snapshots, read_snapshot
from hall_tasks.store.editing import editing
from hall_tasks.store.models import Event, EventKind, Task
from hall_tasks.worker.claims import _within_bulk
from tests.harness import eventually, message

THRESHOLDS = """
import gc
from hall_platform.memory import settle_memory
settle_memory()
usual = gc.get_threshold()[0]
in_progress = [[] for _ in range(2 * usual)]
raised = gc.get_threshold()[0]
for _ in range(2 * usual):
    garbage = []
    garbage.append(garbage)
print(raised / usual, gc.get_threshold()[0] / usual)
"""


async def send_burst(team, text, count):
    team.publish("probe")
    served = await find_served(team.slug, "probe")
    accept_all([Submission(served, Principal(team.caller.pk), message(text), "probe") for _ in range(count)])


async def test_owners_take_turns_in_a_batch_and_share_its_waiting_places(database):
    batches = []
    batched = Batcher(lambda names: batches.append(names) or names)
    flood = [batched(f"big{number}", 3 * 2**20, "big") for number in range(6)]
    small = batched("small", 0, "small")
    assert (batched.has_used_share("big", 7), batched.has_used_share("small", 7)) == (True, False)
    assert not batched.has_used_share("big", 8)
    await batched.catch_up(["small", "absent"])
    assert small.done()
    await batched.catch_up(["big"])
    assert await asyncio.gather(*flood) == [f"big{number}" for number in range(6)]
    assert batches == [["big0", "small", "big1", "big2"], ["big3", "big4", "big5"]]


@pytest.mark.parametrize(("text", "count"), [("chunks 100", 1500), ("x" * 2**19, 240)], ids=["busy", "large"])
async def test_a_worker_claims_tasks_only_as_fast_as_it_stores_their_output(team, text, count):
    await send_burst(team, text, count)
    with team.scope():
        await eventually(lambda: Task.objects.filter(caller=team.caller, state="TASK_STATE_COMPLETED").count() == count)
        states = Event.objects.filter(task__caller=team.caller, kind=EventKind.STATUS).order_by("at")
        running = itertools.accumulate(1 if event.key == "TASK_STATE_WORKING" else -1 for event in states)
        assert max(running) < count * 2 / 3


async def test_a_worker_runs_a_whole_burst_of_waiting_tasks_at_once(team):
    await send_burst(team, "sleep 600", 1500)
    with team.scope():
        burst = Task.objects.filter(caller=team.caller)
        try:
            await eventually(lambda: burst.filter(lease_until__isnull=False).count() == 1500)
        finally:
            with editing(burst.values_list("pk", flat=True)) as edit:
                for task in edit.tasks.values():
                    lifecycle.cancel(edit, task)


@pytest.mark.parametrize("large_text", ["chunks 20000", "x" * 2**22], ids=["chunks", "text"])
async def test_a_small_task_is_read_before_a_backlog_of_large_ones(team, large_text):
    agent = team.publish("probe")
    large, small = [await team.client().send(text) for text in (large_text, "small")]

    def read(task):
        return asyncio.create_task(read_snapshot(Wanted(task["id"], agent.pk, team.caller.pk)))

    backlog = [read(large) for _ in range(8)]
    assert '"small"' in (await read(small)).to_json()
    assert not backlog[-1].done()
    for snapshot in await asyncio.gather(*backlog):
        assert len(snapshot.to_json()) > 100_000


async def test_stored_files_and_unwanted_artifacts_add_nothing_to_the_weight_of_a_read(team):
    agent = team.publish("probe")
    file = {"raw": base64.b64encode(bytes(2**22)).decode(), "mediaType": "application/pdf"}
    with_file, with_text = [(await team.client().send([part]))["id"] for part in (file, {"text": "x" * 2**20})]
    owner = agent.pk, team.caller.pk
    wanted = [Wanted(with_file, *owner), Wanted(with_text, *owner, artifacts=False), Wanted(with_text, *owner)]
    snapshots = read_light_snapshots(wanted)
    assert [snapshot.weight // 2**20 for snapshot in snapshots] == [0, 1, 2]
    assert [bool(snapshot.history) for snapshot in snapshots] == [True, False, False]


def test_large_tasks_of_many_agents_do_not_multiply_a_claim():
    agents = [Agent(pk=number, tenant=Tenant(pk=number // 10)) for number in range(80)]
    queued = [SimpleNamespace(tenant_id=agent.tenant_id, size=2**25) for agent in agents]
    taken = _within_bulk(queued, dict.fromkeys(agents, 3))
    assert [task.tenant_id for task in taken] == [0, 1, 2, 3]


async def test_a_slow_request_is_freed_without_the_garbage_collector():
    incoming = asyncio.Queue()
    incoming.put_nowait({"type": "http.request", "body": b"{}"})
    watched = asyncio.Event()

    async def receive():
        if incoming.empty():
            watched.set()
        return await incoming.get()

    async def handle(exchange):
        await exchange.read_body(None)
        await watched.wait()

    exchange = Exchange({"headers": []}, receive, None)
    gc.disable()
    try:
        await exchange.serve(handle(exchange))
        exchange = weakref.ref(exchange)
        await eventually(lambda: exchange() is None, 5)
    finally:
        gc.enable()


def test_collections_are_rarer_only_while_they_find_nothing():
    assert subprocess.check_output([sys.executable, "-c", THRESHOLDS], text=True).split() == ["2.0", "1.0"]
