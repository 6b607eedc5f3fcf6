"""Senders that are killed, frozen or cut off from Redis."""

import asyncio

import pytest

from tests.delivery.receivers import chunks_in, numbers, send
from tests.harness import Cluster, eventually

COMPLETED = "TASK_STATE_COMPLETED"


@pytest.fixture(scope="module")
def cluster():
    with Cluster(webhooks=1, env={"AGENTHALL_LEASE_SECONDS": "3"}) as cluster:
        yield cluster


@pytest.mark.parametrize("mishap", ["kill", "freeze"])
async def test_another_sender_carries_on_in_order(cluster, receiver, mishap):
    receiver.pause = 0.02
    await send(cluster.client(), "chunks 100", receiver.url)
    await eventually(lambda: len(receiver.accepted) > 10)
    receiver.open.clear()  # so that the sender is caught waiting for an answer
    await eventually(lambda: len(receiver.requests) > len(receiver.accepted))
    await asyncio.sleep(0.1)
    getattr(cluster, mishap)("webhooks-1")
    receiver.pause = 0
    receiver.open.set()
    other = cluster.add("webhooks")
    assert chunks_in(await receiver.until(COMPLETED)) == numbers(100)

    cluster.terminate(other)
    before = len(receiver.requests)
    (cluster.thaw if mishap == "freeze" else cluster.revive)("webhooks-1")
    await send(cluster.client(), "hi", receiver.url + "/next")
    await eventually(lambda: len(receiver.requests) >= before + 4)
    assert {each.path for each in receiver.requests[before:]} == {"/hook/next"}


async def test_deliveries_go_on_without_redis(cluster, receiver):
    task = await send(cluster.client(), "ask", receiver.url, wait=True)
    cluster.kill("valkey")
    await cluster.client().cancel(task["id"])
    await receiver.until("TASK_STATE_CANCELED")
