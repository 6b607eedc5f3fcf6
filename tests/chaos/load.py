"""Callers, approvers and a webhook receiver that keep going through faults, and remember what they saw."""

import asyncio
import json
import random
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

import aiohttp
from aiohttp import web

from tests.harness import message

FINAL = {f"TASK_STATE_{name}" for name in ("COMPLETED", "FAILED", "CANCELED", "REJECTED")}
KINDS = ["pay", "stream", "ask", "approve", "sleep", "parallel", "once"]
_PASSING = (aiohttp.ClientError, TimeoutError)


class TryAgain(aiohttp.ClientError):
    pass


@dataclass
class Seen:
    """One acknowledged task."""

    kind: str
    message_id: str
    has_webhook: bool
    canceled: bool = False
    endings: set = field(default_factory=set)
    streams: list = field(default_factory=list)  # each a list of (event id, StreamResponse)


class Load:
    def __init__(self, cluster, seed):
        self.cluster = cluster
        self.random = random.Random(seed)
        self.tasks = {}
        self.webhooks = defaultdict(list)
        self.surprises = []
        self.stopping = False

    async def __aenter__(self):
        headers = {"A2A-Version": "1.0", "X-API-Key": self.cluster.key("default/app")}
        timeout = aiohttp.ClientTimeout(sock_connect=5, sock_read=6)
        self.http = aiohttp.ClientSession(headers=headers, timeout=timeout, connector=aiohttp.TCPConnector(limit=0))
        self.receiver = web.ServerRunner(web.Server(self._receive_webhook))
        await self.receiver.setup()
        await web.TCPSite(self.receiver, "127.0.0.1", 0).start()
        return self

    async def __aexit__(self, *error):
        await self.http.close()
        await self.receiver.cleanup()

    async def _receive_webhook(self, request):
        payload = await request.json()
        (event,) = payload.values()
        self.webhooks[event.get("taskId") or event["id"]].append((request.headers["webhook-id"], payload))
        return web.Response()

    async def run_caller(self):
        while not self.stopping:
            await self._run_task()

    async def _run_task(self):
        kind, chance = self.random.choice(KINDS), self.random.random
        params = {"message": message(kind), "configuration": {"returnImmediately": True}}
        seen = Seen(kind, params["message"]["messageId"], has_webhook=chance() < 0.3)
        if seen.has_webhook:
            url = f"http://127.0.0.1:{self.receiver.addresses[0][1]}/"
            params["configuration"]["taskPushNotificationConfig"] = {"url": url}
        task_id = (await self._call("SendMessage", params))["task"]["id"]
        self.tasks[task_id] = seen
        work = [self._follow(task_id, seen)]
        if chance() < 0.15:
            work.append(self._cancel(task_id, seen, after=chance()))
        await asyncio.gather(*work)

    async def _cancel(self, task_id, seen, after):
        await asyncio.sleep(after)
        if task := await self._call("CancelTask", {"id": task_id}, may_fail=-32002):
            seen.canceled = True
            seen.endings.add(task["status"]["state"])

    async def _follow(self, task_id, seen):
        """Subscribes, answers, and resumes wherever a stream breaks."""
        last_id = "1"
        answer = message("yes", taskId=task_id)
        while True:
            seen.streams.append(stream := [])
            try:
                async for last_id, event in self._events(task_id, last_id):  # noqa: B020
                    stream.append((int(last_id), event))
                    state = next(iter(event.values())).get("status", {}).get("state")
                    if state in FINAL:
                        seen.endings.add(state)
                        return
                    if state == "TASK_STATE_INPUT_REQUIRED" and seen.kind == "ask":
                        params = {"message": answer, "configuration": {"returnImmediately": True}}
                        if not await self._call("SendMessage", params, may_fail=-32004):
                            seen.endings.add("TASK_STATE_CANCELED")  # nothing else refuses an answer
            except _PASSING:
                await asyncio.sleep(0.3)

    async def _events(self, task_id, last_id):
        async with self._post("SubscribeToTask", {"id": task_id}, {"Last-Event-ID": last_id}) as response:
            if response.content_type != "text/event-stream":
                self._result(response, await response.read())
            async for line in response.content:
                if line.startswith(b"id:"):
                    event_id = line[3:].strip().decode()
                elif line.startswith(b"data:") and line.endswith(b"\n"):
                    yield event_id, self._result(response, line[5:])

    async def _call(self, method, params, may_fail=None):
        while True:
            try:
                async with self._post(method, params) as response:
                    return self._result(response, await response.read(), may_fail)
            except _PASSING:
                await asyncio.sleep(0.3)

    def _post(self, method, params, headers=None):
        url = f"{random.choice(list(self.cluster.urls.values()))}/a2a/default/teller"
        return self.http.post(
            url, json={"jsonrpc": "2.0", "id": 1, "method": method, "params": params}, headers=headers
        )

    def _result(self, response, body, may_fail=None):
        if response.status == 503:
            raise TryAgain
        reply = json.loads(body)
        if "error" in reply and reply["error"]["code"] != may_fail:
            self.surprises.append(reply["error"])
            raise TryAgain
        return reply.get("result")


def decide_approvals(choose):
    """Approves or denies whatever is open. It needs Django set up on the cluster."""
    from django_scopes import scopes_disabled

    from hall_platform.people.models import User
    from hall_tasks.approvals import actions
    from hall_tasks.approvals.models import Approval

    admin = User.objects.get(username="admin")
    with scopes_disabled():
        waiting = list(Approval.objects.filter(status="open"))
    for approval in waiting:
        with suppress(actions.Conflict):
            choose([actions.approve, actions.approve, actions.deny])(admin, approval)
