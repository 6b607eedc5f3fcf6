"""The loads. Each checks every result, and returns one figure."""

import asyncio
import itertools
import random
import statistics
import time
from collections import defaultdict
from contextlib import asynccontextmanager
from dataclasses import replace

from benchmarks.callers import decode, text_of
from benchmarks.http import Receiver

SECONDS = 2


def numbers(count):
    return "".join(f"{number} " for number in range(count))


@asynccontextmanager
async def connected(target, count):
    callers = [await target.connect() for _ in range(count)]
    try:
        yield callers
    finally:
        for caller in callers:
            await caller.close()


async def per_second(target, clients, work, seconds=None):
    """Each client repeats `work` until the time is up. The last ones are waited for, and counted."""
    done = 0

    async def repeat(caller):
        nonlocal done
        while time.perf_counter() < deadline:
            await work(caller)
            done += 1

    async with connected(target, clients) as callers:
        start = time.perf_counter()
        deadline = start + (seconds or SECONDS)
        await asyncio.gather(*map(repeat, callers))
        return done / (time.perf_counter() - start)


async def echo(caller, text=None):
    text = text or f"hello {random.random()}"
    task = await caller.send(text)
    assert task.state == "completed" and task.text == text, str(task)[:200]
    return task


async def tasks(target):
    return await per_second(target, 64, echo)


async def latency(target):
    times = []

    async def timed(caller):
        start = time.perf_counter()
        await echo(caller)
        times.append(time.perf_counter() - start)

    await per_second(target, 1, timed, SECONDS / 2)
    return statistics.median(times) * 1000


async def questions(target):
    async def round_trip(caller):
        asked = await caller.send("ask")
        assert asked.state == "input-required", asked
        answered = await caller.send("this", asked.id)
        assert answered == (asked.id, "completed", "this"), answered

    return await per_second(target, 64, round_trip)


async def reads(target):
    async def several(caller):
        return [await echo(caller) for _ in range(16)]

    async with connected(target, 32) as callers:
        known = itertools.cycle(itertools.chain(*await asyncio.gather(*map(several, callers))))

    async def read(caller):
        task = next(known)
        assert await caller.get(task.id) == task

    return await per_second(target, 64, read)


async def chunks(target, count=200):
    expected = numbers(count)

    async def stream(caller):
        assert await caller.stream(f"chunks {count}") == expected

    return count * await per_second(target, 8, stream)


async def sleepers(target):
    async with connected(target, 2000) as callers:
        start = time.perf_counter()
        await asyncio.gather(*(echo(caller, "sleep 2") for caller in callers))
        return time.perf_counter() - start - 2


async def webhooks(target, count=20):
    """32 clients each start a task of `count` chunks, wait for its last webhook, and start another."""
    loop = asyncio.get_running_loop()
    texts, endings = defaultdict(str), defaultdict(loop.create_future)
    deliveries = 0

    def hear(body):
        nonlocal deliveries
        deliveries += 1
        ((kind, event),) = decode(body).items()
        if kind == "artifactUpdate":
            texts[event["taskId"]] += text_of([event["artifact"]])
        elif kind == "statusUpdate" and event["status"]["state"] == "TASK_STATE_COMPLETED":
            endings[event["taskId"]].set_result(texts.pop(event["taskId"]))

    async def notified(caller):
        task = await caller.send(f"chunks {count}", returnImmediately=True, taskPushNotificationConfig={"url": url})
        assert await endings[task.id] == numbers(count)

    server = await loop.create_server(lambda: Receiver(hear), "127.0.0.1", 0)
    url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/"
    start = time.perf_counter()
    await per_second(
        target if target.headers else replace(target, url=target.url.replace("probe", "pushing")), 32, notified
    )
    server.close()
    return deliveries / (time.perf_counter() - start)
