import asyncio
import json
import socket
from urllib.parse import urlsplit

import psutil
import pytest

from tests.harness import artifact_text, eventually, message


def numbers(count):
    return "".join(f"{number} " for number in range(count))


def text_in(events):
    updates = (event["artifactUpdate"]["artifact"] for event in events if "artifactUpdate" in event)
    return artifact_text({"artifacts": updates})


async def ten_chunks(probe, command):
    async with probe.stream(command) as events:
        task_id, seen = (await anext(events))["task"]["id"], []
        while text_in(seen) != numbers(10):
            seen.append(await anext(events))
        return task_id, events.last_event_id


async def test_a_snapshot_and_its_events_are_the_whole_artifact_on_another_web_process(cluster):
    other = cluster.client(url=cluster.urls["web-2"])
    task_id, _ = await ten_chunks(cluster.client(), "chunks 50 100")
    async with other.subscribe(task_id) as events:
        snapshot, *rest = [event async for event in events]
    assert artifact_text(snapshot["task"]) + text_in(rest) == numbers(50)


@pytest.mark.parametrize("ended", [False, True])
async def test_last_event_id_resumes_from_a_snapshot_as_of_that_event(cluster, ended):
    other = cluster.client(url=cluster.urls["web-2"])
    task_id, last_seen = await ten_chunks(cluster.client(), "chunks 50 20")
    if ended:
        await other.until(task_id, "completed")
    async with other.subscribe(task_id, last_seen) as events:
        snapshot, *rest = [event async for event in events]
    assert snapshot["task"]["status"]["state"] == "TASK_STATE_WORKING"
    assert artifact_text(snapshot["task"]) == numbers(10)
    assert numbers(10) + text_in(rest) == numbers(50)


async def test_a_reader_that_stops_reading_costs_no_memory_and_misses_nothing(cluster):
    probe, web = cluster.client(), psutil.Process(cluster.pid("web-1"))
    async with probe.stream("chunks 5000") as warming_up:
        assert text_in([event async for event in warming_up]) == numbers(5000)
    address, before = urlsplit(probe.url), web.memory_info().rss
    params = {"message": message("chunks 100000", contextId="slow-reader")}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "SendStreamingMessage", "params": params})
    headers = "".join(f"{name}: {value}\r\n" for name, value in {**probe.headers, "Content-Length": len(body)}.items())
    with socket.create_connection((address.hostname, address.port), timeout=60) as reader:
        head = f"POST {address.path} HTTP/1.1\r\nHost: {address.netloc}\r\nContent-Type: application/json\r\n{headers}"
        reader.sendall(f"{head}Connection: close\r\n\r\n{body}".encode())
        done = "SELECT 1 FROM tasks_task WHERE context_id = 'slow-reader' AND state = 'TASK_STATE_COMPLETED'"
        await eventually(lambda: cluster.sql(done), 120)
        assert artifact_text(await probe.send("others go on")) == "others go on"
        assert web.memory_info().rss - before < 15e6  # the stream is 30 MB
        lines = await asyncio.to_thread(reader.makefile("rb").readlines)
    events = [json.loads(line[5:])["result"] for line in lines if line.startswith(b"data:")]
    assert text_in(events) == numbers(100000)
