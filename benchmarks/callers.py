"""One caller of an agent, on each binding. Each returns tasks as (id, state, text of the artifacts)."""

import os
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import msgspec

from benchmarks.http import Connection

decode, encode = msgspec.json.decode, msgspec.json.encode


class Shed(Exception):
    """The server answered 429 or 503."""


class Task(NamedTuple):
    id: str
    state: str  # such as "completed" or "input-required"
    text: str


def state_of(name):
    return name.removeprefix("TASK_STATE_").lower().replace("_", "-")


def text_of(artifacts):
    return "".join(part["text"] for artifact in artifacts for part in artifact["parts"])


class JsonRpc:
    version = "1.0"

    @classmethod
    async def open(cls, target):
        caller = cls()
        caller.http = await Connection.open(target.url, {"A2A-Version": cls.version, **target.headers})
        return caller

    def aim_at(self, target):
        """Another agent on the same server."""
        self.http.aim_at(target.url, {"A2A-Version": self.version, **target.headers})

    async def close(self):
        self.http.close()

    async def send(self, text, task_id=None, **configuration):
        params = {"message": self.message(text, task_id), "configuration": configuration}
        return self.task((await self.call("SendMessage", params))["task"])

    async def get(self, task_id):
        return self.task(await self.call("GetTask", {"id": task_id}))

    async def stream(self, text):
        """The text of the streamed chunks."""
        return self.streamed(await self.post("SendStreamingMessage", {"message": self.message(text)}))

    async def subscribe(self, task_id):
        return self.streamed(await self.post("SubscribeToTask", {"id": task_id}))

    def streamed(self, body):
        events = [self.result(line[5:]) for line in body.splitlines() if line.startswith(b"data:")]
        return text_of(artifact for event in events for artifact in self.artifacts_in(event))

    def artifacts_in(self, event):
        if "artifactUpdate" in event:
            return [event["artifactUpdate"]["artifact"]]
        return event.get("task", {}).get("artifacts", [])

    def message(self, text, task_id=None):
        message = {"messageId": os.urandom(16).hex(), "role": "ROLE_USER", "parts": [{"text": text}]}
        return message | {"taskId": task_id} if task_id else message

    def task(self, fields):
        return Task(fields["id"], state_of(fields["status"]["state"]), text_of(fields.get("artifacts", ())))

    def result(self, body):
        reply = decode(body)
        assert "result" in reply, reply
        return reply["result"]

    def request(self, method, params):
        return self.http.request("POST", "", encode({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))

    async def post(self, method, params):
        status, body = await self.request(method, params)
        if status in (429, 503):
            raise Shed
        assert status == 200, body
        return body

    async def call(self, method, params):
        return self.result(await self.post(method, params))


class HttpJson(JsonRpc):
    def request(self, method, params):
        if method == "GetTask":
            return self.http.request("GET", f"/tasks/{params['id']}")
        path = {"SendMessage": "/message:send", "SendStreamingMessage": "/message:stream"}[method]
        return self.http.request("POST", path, encode(params))

    def result(self, body):
        return decode(body)


class Legacy(JsonRpc):
    version = "0.3"

    def request(self, method, params):
        names = {"SendMessage": "message/send", "SendStreamingMessage": "message/stream", "GetTask": "tasks/get"}
        return super().request(names[method], params)

    async def send(self, text):
        return self.task(await self.call("SendMessage", {"message": self.message(text)}))

    def message(self, text):
        parts = [{"kind": "text", "text": text}]
        return {"kind": "message", "messageId": os.urandom(16).hex(), "role": "user", "parts": parts}

    def artifacts_in(self, event):
        return [event["artifact"]] if "artifact" in event else []


@dataclass(frozen=True)
class Target:
    url: str
    headers: dict = field(default_factory=dict)
    binding: type = JsonRpc

    def over(self, binding):
        return replace(self, binding=binding)

    def connect(self):
        return self.binding.open(self)
