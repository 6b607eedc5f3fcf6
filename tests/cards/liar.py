"""A small A2A agent that is honest except for the one lie that it is given."""

import asyncio
import json
from contextlib import asynccontextmanager
from uuid import uuid4

import aiohttp
import jwt
from aiohttp import web
from cryptography.hazmat.primitives.asymmetric import ec

from hall_agents.conformance.samples import Sample, samples_extension
from hall_agents.signing import jws

API_KEY = "the-liars-only-valid-key"
TOKEN = "the-liars-only-valid-token"
EXTENSION = "https://example.com/extensions/units"
SIGNING_KEY = ec.generate_private_key(ec.SECP256R1())
TRUSTED_KEYS = jwt.PyJWKSet([jwt.algorithms.ECAlgorithm.to_jwk(SIGNING_KEY.public_key(), as_dict=True) | {"kid": "k"}])
CODES = {
    "TASK_NOT_FOUND": -32001,
    "PUSH_NOTIFICATION_NOT_SUPPORTED": -32003,
    "UNSUPPORTED_OPERATION": -32004,
    "EXTENSION_SUPPORT_REQUIRED": -32008,
    "VERSION_NOT_SUPPORTED": -32009,
    "INVALID_PARAMS": -32602,
}
ROUTES = [
    ("POST", "/message:send", "SendMessage"),
    ("POST", "/message:stream", "SendStreamingMessage"),
    ("POST", "/tasks/{id}:subscribe", "SubscribeToTask"),
    ("GET", "/tasks/{id}", "GetTask"),
    ("GET", "/tasks/{taskId}/pushNotificationConfigs/{id}", "GetTaskPushNotificationConfig"),
    ("GET", "/extendedAgentCard", "GetExtendedAgentCard"),
]


class A2AError(Exception):
    pass


class Liar:
    def __init__(self, lie, edit_card):
        self.lie, self.edit_card, self.url, self.tasks = lie, edit_card, "", {}

    def card(self):
        interface = {"url": self.url, "protocolVersion": "1.0", "tenant": "north"}
        card = {
            "name": "Echo",
            "description": "Says it back.",
            "version": "1",
            "supportedInterfaces": [interface | {"protocolBinding": name} for name in ("JSONRPC", "HTTP+JSON")],
            "capabilities": {
                "streaming": True,
                "pushNotifications": True,
                "extendedAgentCard": True,
                "extensions": [
                    {"uri": EXTENSION, "required": True},
                    samples_extension([Sample({"parts": [{"text": "hello"}]}, "echo")]),
                ],
            },
            "securitySchemes": {
                "key": {"apiKeySecurityScheme": {"location": "header", "name": "X-API-Key"}},
                "token": {"httpAuthSecurityScheme": {"scheme": "bearer"}},
            },
            "securityRequirements": [{"schemes": {name: {"list": ["a2a"]}}} for name in ("key", "token")],
            "defaultInputModes": ["text/plain"],
            "defaultOutputModes": ["text/plain"],
            "skills": [{"id": "echo", "name": "Echo", "description": "Says it back.", "tags": ["echo"]}],
        }
        if self.edit_card:
            self.edit_card(card)
        key = ec.generate_private_key(ec.SECP256R1()) if self.lie == "signs with another key" else SIGNING_KEY
        card = jws.sign(card, {"k": key}, jku=f"{self.url}/jwks.json")
        return card | {"version": "2"} if self.lie == "changes its card after signing" else card

    async def serve_card(self, request):
        return web.Response(text="<html>") if self.lie == "serves no card" else web.json_response(self.card())

    def admits(self, request, operation):
        key, authorization = request.headers.get("X-API-Key"), request.headers.get("Authorization")
        return (
            {
                "lets strangers in": not (key or authorization),
                "lets strangers send": operation == "SendMessage",
                "shows strangers its extended card": operation == "GetExtendedAgentCard",
                "takes any key": key,
                "takes any token": authorization,
                "takes the key in the query": request.query.get("api_key") == API_KEY,
            }.get(self.lie)
            or key == API_KEY
            or (authorization == f"Bearer {TOKEN}" and self.lie != "refuses good tokens")
        )

    async def perform(self, request, operation, params):
        if not self.admits(request, operation):
            raise web.HTTPUnauthorized
        if request.headers.get("A2A-Version") != "1.0" and self.lie != "takes any version":
            raise A2AError("VERSION_NOT_SUPPORTED")
        tenant = None if self.lie == "refuses its own tenant" else "north"
        if params.get("tenant") != tenant and self.lie != "ignores the tenant":
            raise A2AError("INVALID_PARAMS")
        match operation:
            case "GetExtendedAgentCard" if self.lie != "has no extended card":
                return self.card()
            case "GetTaskPushNotificationConfig" if self.lie == "has no push":
                raise A2AError("PUSH_NOTIFICATION_NOT_SUPPORTED")
            case "GetTask" if params["id"] in self.tasks:
                differs = self.lie == "answers differently by binding" and request.method == "GET"
                return self.tasks[params["id"]] | ({"artifacts": []} if differs else {})
            case "SendMessage":
                return {"task": self.tasks[(await self.run(request, params))[0]["task"]["id"]]}
            case "SendStreamingMessage" if self.lie != "cannot stream":
                return self.distort(await self.run(request, params))
            case "GetTask" | "SubscribeToTask" | "GetTaskPushNotificationConfig":
                raise A2AError("TASK_NOT_FOUND")
        raise A2AError("UNSUPPORTED_OPERATION")

    async def run(self, request, params):
        if EXTENSION not in request.headers.get("A2A-Extensions", "") and self.lie != "waives its required extension":
            raise A2AError("EXTENSION_SUPPORT_REQUIRED")
        ids = {"taskId": str(uuid4()), "contextId": "c"}
        parts = [{"data": {"a": 1}}] if self.lie == "returns another type" else params["message"]["parts"]
        artifact = {"artifactId": "a", "parts": parts}
        status = {"state": "TASK_STATE_FAILED" if self.lie == "fails its sample" else "TASK_STATE_COMPLETED"}
        task = {"id": ids["taskId"], "contextId": "c", "status": {"state": "TASK_STATE_WORKING"}}
        self.tasks[task["id"]] = task | {"status": status, "artifacts": [artifact]}
        events = [
            {"task": task},
            {"artifactUpdate": ids | {"artifact": artifact}},
            {"statusUpdate": ids | {"status": status}},
        ]
        if config := params.get("configuration", {}).get("taskPushNotificationConfig"):
            await self.push(config, events, task["id"])
        return events

    def distort(self, events):
        task, chunk, end = events
        return {
            "streams no task first": [chunk, end],
            "streams after the end": [task, end, chunk],
            "hangs up early": [task, chunk],
            "appends to nothing": [task, {"artifactUpdate": chunk["artifactUpdate"] | {"append": True}}, end],
        }.get(self.lie, events)

    async def push(self, config, events, task_id):
        bodies = [json.dumps(event) for event in events]
        bodies = {
            "never pushes": [],
            "pushes twice": bodies * 2,
            "pushes another task": [body.replace(task_id, "other") for body in bodies],
            "pushes other content": [body.replace("hello", "goodbye") for body in bodies],
            "pushes its own format": ['{"done": true}'],
        }.get(self.lie, bodies)
        headers = {"Authorization": "{scheme} {credentials}".format_map(config["authentication"])}
        async with aiohttp.ClientSession(headers={} if self.lie == "pushes unauthenticated" else headers) as session:
            for body in bodies:
                (await session.post(config["url"], data=body)).close()

    async def respond(self, request, result, wrap):
        if not isinstance(result, list):
            return web.json_response(wrap(result))
        content_type = "application/json" if self.lie == "mislabels its stream" else "text/event-stream"
        response = web.StreamResponse(headers={"Content-Type": content_type})
        await response.prepare(request)
        for event in result:
            await response.write(f": hello\r\n\r\ndata: {json.dumps(wrap(event))}\r\n\r\n".encode())
        if self.lie == "never closes its stream":
            await asyncio.Event().wait()
        return response

    async def json_rpc(self, request):
        body = await request.json()
        envelope = {"jsonrpc": "2.0", "id": body["id"]}
        try:
            result = await self.perform(request, body["method"], body["params"])
        except A2AError as error:
            message = f"\x1b[2J\x00 {request.headers.get('X-API-Key')}"
            return web.json_response(envelope | {"error": {"code": CODES[str(error)], "message": message}})
        return await self.respond(request, result, lambda item: envelope | {"result": item})

    def rest(self, operation):
        async def handle(request):
            params = (await request.json() if request.can_read_body else {}) | dict(request.match_info)
            try:
                result = await self.perform(request, operation, params)
            except A2AError as error:
                return web.json_response({"error": {"details": [{"reason": str(error)}]}}, status=400)
            return await self.respond(request, result, lambda item: item)

        return handle


@asynccontextmanager
async def running(lie=None, edit_card=None):
    liar, app = Liar(lie, edit_card), web.Application()
    app.router.add_get("/.well-known/agent-card.json", liar.serve_card)
    app.router.add_post("/", liar.json_rpc)
    for verb, path, operation in ROUTES if lie != "lacks a binding" else []:
        for prefix in ("", "/{tenant}"):
            app.router.add_route(verb, prefix + path, liar.rest(operation))
    runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    liar.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
    try:
        yield liar
    finally:
        await runner.cleanup()
