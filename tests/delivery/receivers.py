"""A webhook receiver on loopback whose answers a test scripts."""

import asyncio
import json
import time
from contextlib import asynccontextmanager
from dataclasses import dataclass

from aiohttp import web

from tests.harness import eventually, message


@dataclass
class Received:
    path: str
    headers: dict
    body: bytes
    at: float

    @property
    def id(self):
        return self.headers["webhook-id"]

    @property
    def payload(self):
        return json.loads(self.body)


class Receiver:
    def __init__(self):
        self.url = ""
        self.requests = []
        self.accepted = []
        self.answers = []  # (status, headers) for the next requests
        self.status = 200  # once those are used up
        self.open = asyncio.Event()  # it hangs while this is clear
        self.open.set()
        self.pause = 0

    async def handle(self, request):
        received = Received(request.path, request.headers.copy(), await request.read(), time.time())
        self.requests.append(received)
        await self.open.wait()
        await asyncio.sleep(self.pause)
        status, headers = self.answers.pop(0) if self.answers else (self.status, {})
        if status == 200:
            self.accepted.append(received)
        return web.Response(status=status, headers=headers)

    def payloads(self):
        """In order of first arrival, without repeats."""
        return list({each.id: each.payload for each in self.accepted}.values())

    async def until(self, state):
        ending = f'"state":"{state}"'.encode()
        await eventually(lambda: any(ending in each.body for each in self.accepted), 90)
        return self.payloads()


@asynccontextmanager
async def receiving(port=0):
    receiver = Receiver()
    runner = web.ServerRunner(web.Server(receiver.handle, access_log=None), shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", port, backlog=1024).start()
        receiver.url = f"http://127.0.0.1:{runner.addresses[0][1]}/hook"
        yield receiver
    finally:
        receiver.open.set()
        await runner.cleanup()


def with_webhook(content, url, *, wait=False, fields=None, **config):
    configuration = {"returnImmediately": not wait, "taskPushNotificationConfig": {"url": url, **config}}
    return {"message": message(content, **(fields or {})), "configuration": configuration}


async def send(client, content, url, **options):
    return (await client.call("SendMessage", with_webhook(content, url, **options)))["task"]


def chunks_in(payloads):
    updates = [each["artifactUpdate"] for each in payloads if "artifactUpdate" in each]
    return "".join(part["text"] for update in updates for part in update["artifact"]["parts"])


def numbers(count):
    return "".join(f"{number} " for number in range(count))
