"""A full database, a greedy neighbour, and more load than the machine can serve."""

import asyncio
import time
from collections import Counter
from functools import partial

from benchmarks import servers, workloads
from benchmarks.callers import Shed
from benchmarks.report import heading, medians, row
from benchmarks.scaling import milliseconds
from tests.harness import eventually

UNFINISHED = "SELECT 1 FROM tasks_task WHERE queued_at IS NOT NULL OR lease_until IS NOT NULL LIMIT 1"
TIME_THE_SWEEP = """
import statistics, time
from django.utils.module_loading import import_string
from hall_platform.database import own_connection
from hall_tasks import sweeper
for path in sweeper.DUTIES:
    import_string(path)
def sweep():
    start = time.perf_counter()
    with own_connection():
        sweeper.idle_duties([None])
    return time.perf_counter() - start
print(statistics.median(sweep() for _ in range(300)) * 1000)
"""


def copy_task(hall, task_id, count):
    """Stores `count` copies of a real task, with its log and journal, spread over the last month."""
    hall.sql(
        f"""
        CREATE TEMP TABLE copies AS SELECT uuidv7(age) AS id, now() + age AS at FROM (
            SELECT (n::float / {count} - 1) * interval '30 days' AS age FROM generate_series(1, {count}) n
        ) ages;
        INSERT INTO tasks_task SELECT copy.* FROM copies, tasks_task original, jsonb_populate_record(
            original, jsonb_build_object(
                'id', copies.id, 'conversation', gen_random_uuid(), 'created_at', at, 'status_at', at
            )
        ) copy WHERE original.id = '{task_id}';
        INSERT INTO tasks_event (task_id, seq, kind, key, body, last, at, fingerprint)
        SELECT copies.id, seq, kind, key, body, last, copies.at, CASE WHEN seq = 1 THEN gen_random_uuid() END
        FROM copies, tasks_event WHERE task_id = '{task_id}' ORDER BY 1, 2;
        INSERT INTO tasks_journalrecord SELECT copy.* FROM copies, tasks_journalrecord original,
            jsonb_populate_record(original, jsonb_build_object('task_id', copies.id)) copy
        WHERE original.task_id = '{task_id}'
        """
    )


async def stored(hall):
    """Two halls take turns, one empty and one that holds another caller's tasks for the same agent."""
    async with workloads.connected(servers.target_of(hall, caller="other-app"), 1) as (other,):
        finished, paused = await workloads.echo(other), await other.send("ask")
    copy_task(hall, finished.id, 1_000_000)
    copy_task(hall, paused.id, 100_000)
    hall.sql("VACUUM ANALYZE")
    hall.sql("CHECKPOINT")

    async def listing(each):
        async def list_page(caller):
            assert len((await caller.call("ListTasks", {}))["tasks"]) == 50

        return await workloads.per_second(servers.target_of(each), 8, list_page)

    async def sweep(each):
        return float(each.python(TIME_THE_SWEEP))

    loads = {
        "ListTasks/s": listing,
        "One sweep, ms": sweep,
        "Tasks/s": lambda each: workloads.tasks(servers.target_of(each)),
    }
    heading("Work", "Empty", "1,000,000 finished and 100,000 paused tasks", "Change", "Must reach")
    with servers.agenthall() as empty:
        for each in (empty, hall):
            async with workloads.connected(servers.target_of(each), 1) as (caller,):
                for _ in range(200):
                    await workloads.echo(caller)
        for name, load in loads.items():
            before, after = await medians(partial(load, empty), partial(load, hall))
            row(name, before, after, f"{after / before - 1:+.0%}", abs(after / before - 1) <= 0.2)


async def fairness(hall):
    async def send_many(text, count):
        async def send(caller):
            for _ in range(count // 40):
                await caller.send(text, returnImmediately=True, historyLength=0)

        async with workloads.connected(servers.target_of(hall), 40) as callers:
            await asyncio.gather(*map(send, callers))

    async def finish_many(text, count):
        await send_many(text, count)
        await eventually(lambda: asyncio.to_thread(lambda: not hall.sql(UNFINISHED)), 300)

    async def poll_a_long_task():
        async with workloads.connected(servers.target_of(hall), 32) as callers:
            task = await callers[0].send("chunks 100000")
            for _ in range(2):
                await asyncio.gather(*(caller.post("GetTask", {"id": task.id}) for caller in callers))

    async def slowest_during(load):
        async def send_and_read(neighbour):
            await neighbour.get((await workloads.echo(neighbour)).id)

        async with workloads.connected(servers.target_of(hall, "globex/probe"), 1) as (neighbour,):
            await send_and_read(neighbour)
            loading, times = asyncio.create_task(load), []
            while not loading.done():
                times.append(await milliseconds(send_and_read, neighbour))
                await asyncio.sleep(0.05)
            await loading
        return max(times)

    heading("While one tenant", "Another's slowest task and GetTask together, ms")
    row("runs 4,000 tasks of 500 chunks", await slowest_during(finish_many("chunks 500", 4000)))
    row("runs 400 echoes of 2 MB", await slowest_during(finish_many("x" * 2_000_000, 400)))
    row("reads a task of 100,000 chunks with 32 clients", await slowest_during(poll_a_long_task()))
    await send_many("sleep 600", 15_000)
    ((queued, running),) = hall.sql("SELECT count(queued_at), count(lease_until) FROM tasks_task")
    row(f"has {queued:,} tasks queued and {running:,} waiting in a worker", await slowest_during(asyncio.sleep(10)))


async def overload(hall):
    heading("Task", "Tasks/s, 64 clients", "Offered/s", "Of those, shed", "Completed/s meanwhile", "Accepted and lost")
    for text in ("hello", "chunks 200"):
        row(f"`{text}`", *await flood(hall, text))


async def flood(hall, text, seconds=40, clients=8000):
    """Offers tasks at five times the rate that 64 clients reach, without waiting for them and ignoring Retry-After."""
    target, answers = servers.target_of(hall), Counter()

    async def complete(caller):
        assert (await caller.send(text)).state == "completed"

    def completed():
        return hall.sql("SELECT count(*) FROM tasks_task WHERE state = 'TASK_STATE_COMPLETED'")[0][0]

    async def offer(caller, due):
        while due < start + seconds and (now := time.perf_counter()) < start + seconds:
            if due > now:
                await asyncio.sleep(due - now)
            due += clients / (5 * capacity)
            try:
                await caller.send(text, returnImmediately=True)
                answers["accepted"] += 1
            except Shed:
                answers["shed"] += 1

    async def totals_at(moment):
        await asyncio.sleep(moment - time.perf_counter())
        return answers.total(), answers["shed"], await asyncio.to_thread(completed), time.perf_counter()

    capacity = await workloads.per_second(target, 64, complete, 10)
    async with workloads.connected(target, clients) as callers:
        before, start = completed(), time.perf_counter()
        offers = (offer(caller, start + n / (5 * capacity)) for n, caller in enumerate(callers))
        # The rates are those of the second half, when the queue is full.
        halfway, end, *_ = await asyncio.gather(totals_at(start + seconds / 2), totals_at(start + seconds), *offers)
    *counts, took = (last - first for first, last in zip(halfway, end, strict=True))
    await eventually(lambda: not hall.sql(UNFINISHED), 300)
    return capacity, *(count / took for count in counts), answers["accepted"] - (completed() - before)
