import asyncio
from urllib.parse import urlsplit

from tests.harness import artifact_text, eventually, message


async def test_past_a_long_queue_new_tasks_are_shed_and_the_accepted_ones_finish(cluster):
    web = cluster.add("web", env={"AGENTHALL_MAX_QUEUED": "5"})
    probe, accepted = cluster.client(url=cluster.urls.pop(web)), []
    for name in ("worker-1", "worker-2"):
        cluster.kill(name)

    async def is_shedding():
        params = {"message": message("queued"), "configuration": {"returnImmediately": True}}
        response = await probe.post("SendMessage", params)
        if response.status_code == 200:
            accepted.append(response.json()["result"]["task"]["id"])
        return response.status_code == 503 and response.headers["Retry-After"]

    try:
        await eventually(is_shedding)
        assert len(accepted) >= 5
        cluster.revive("worker-1")
        for task_id in accepted:
            assert artifact_text(await probe.until(task_id, "completed")) == "queued"
    finally:
        cluster.children.pop(web).kill()


async def test_one_tenants_unfinished_uploads_are_bounded_and_hold_up_no_other(cluster):
    probe, size = cluster.client(), 32 * 2**20
    address = urlsplit(probe.url)
    fields = {"Host": address.netloc, **probe.headers, "Content-Length": size}
    head = f"POST {address.path} HTTP/1.1\r\n" + "".join(f"{name}: {value}\r\n" for name, value in fields.items())
    connections = [await asyncio.open_connection(address.hostname, address.port) for _ in range(9)]
    answers = [asyncio.create_task(reader.readline()) for reader, _ in connections]
    for _, writer in connections:
        writer.write(f"{head}\r\n".encode() + b" " * (size - 1))
    done, waiting = await asyncio.wait(answers, timeout=60, return_when=asyncio.FIRST_COMPLETED)
    assert b" 503 " in done.pop().result()
    assert (await cluster.client("globex/expenses").send("x" * 2**20))["id"]
    for answer in waiting:
        answer.cancel()
    for _, writer in connections:
        writer.transport.abort()

    async def takes_large_requests():
        return (await probe.post("SendMessage", {"message": message("x" * 2**20)})).status_code == 200

    await eventually(takes_large_requests)
