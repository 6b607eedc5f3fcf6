"""A scripted model that speaks three providers' protocols, and a real MCP server. Both run on the tests' loop."""

import asyncio
import json
import secrets
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import uvicorn
from aiohttp import web
from mcp.server.mcpserver import MCPServer
from starlette.responses import PlainTextResponse

from tests.harness import eventually, free_port


@dataclass
class Say:
    text: str = ""
    calls: list = field(default_factory=list)  # of (name, arguments)
    usage: tuple | None = (10, 5)
    cut: str = ""  # "reset" drops the connection after the text, and "end" closes the stream in good order
    hold: asyncio.Event | None = None  # the reply stops after its text until this is set
    finish: str = "stop"  # in OpenAI's protocol

    @property
    def words(self):
        return [word if number == 0 else f" {word}" for number, word in enumerate(self.text.split())]


@dataclass
class Refuse:
    status: int
    headers: dict = field(default_factory=dict)


def call(name, **arguments):
    return Say(calls=[(name, arguments)])


@dataclass
class Script:
    url: str
    replies: list
    requests: list = field(default_factory=list)
    headers: list = field(default_factory=list)

    def said(self, number=-1):
        """The messages of an OpenAI request, as (role, content)."""
        return [(message["role"], message.get("content")) for message in self.requests[number]["messages"]]


class ModelServer:
    def __init__(self):
        self.port = free_port()
        self.scripts = {}

    def script(self, *replies):
        name = secrets.token_hex(4)
        self.scripts[name] = Script(f"http://127.0.0.1:{self.port}/{name}", list(replies))
        return self.scripts[name]

    @asynccontextmanager
    async def running(self):
        app = web.Application()
        app.router.add_post("/{script}/{path:.*}", self._answer)
        runner = web.AppRunner(app, shutdown_timeout=0.1, handler_cancellation=True)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", self.port).start()
        yield self
        await runner.cleanup()

    async def _answer(self, request):
        script = self.scripts[request.match_info["script"]]
        script.requests.append(await request.json())
        script.headers.append({name.lower(): value for name, value in request.headers.items()})
        reply = script.replies.pop(0) if script.replies else Refuse(400)
        if isinstance(reply, Refuse):  # as providers do, it quotes the key
            error = {"code": reply.status, "type": "error", "message": f"Refused: {script.headers[-1]}"}
            return web.json_response({"error": error}, status=reply.status, headers=reply.headers)
        path = request.match_info["path"]
        protocol = {"chat/completions": _openai, "v1/messages": _anthropic}.get(path, _google)
        assert protocol is not _google or path.startswith("v1beta/models/"), path
        opening, closing = protocol(reply)
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        await _send(response, opening)
        if reply.hold:
            await reply.hold.wait()
        if reply.cut == "reset":
            await asyncio.sleep(0.1)
            request.transport.close()
        elif not reply.cut:
            await _send(response, closing)
        return response


async def _send(response, events):
    for event in events:
        name = f"event: {event['type']}\n" if "type" in event else ""
        await response.write(f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode())


def _openai(reply):
    def chunk(delta, finish=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return {"id": "reply", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [choice]}

    closing = []
    for number, (name, arguments) in enumerate(reply.calls):
        function = {"name": name, "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments)}
        tool_call = {"index": number, "id": f"call_{secrets.token_hex(4)}", "type": "function", "function": function}
        closing.append(chunk({"tool_calls": [tool_call]}))
    closing.append(chunk({}, "tool_calls" if reply.calls else reply.finish))
    if reply.usage:
        usage = {"prompt_tokens": reply.usage[0], "completion_tokens": reply.usage[1], "total_tokens": sum(reply.usage)}
        closing.append(chunk({}) | {"choices": [], "usage": usage})
    return [chunk({"role": "assistant"}), *(chunk({"content": word}) for word in reply.words)], [*closing, "[DONE]"]


def _anthropic(reply):
    def block(index, start, deltas):
        return [
            {"type": "content_block_start", "index": index, "content_block": start},
            *({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas),
            {"type": "content_block_stop", "index": index},
        ]

    usage = {"input_tokens": reply.usage[0], "output_tokens": 0}
    message = {"id": "reply", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}
    text = block(0, {"type": "text", "text": ""}, [{"type": "text_delta", "text": word} for word in reply.words])
    closing = text[-1:]
    for number, (name, arguments) in enumerate(reply.calls, 1):
        start = {"type": "tool_use", "id": f"toolu_{secrets.token_hex(4)}", "name": name, "input": {}}
        closing += block(number, start, [{"type": "input_json_delta", "partial_json": json.dumps(arguments)}])
    delta = {"stop_reason": "tool_use" if reply.calls else "end_turn"}
    closing.append({"type": "message_delta", "delta": delta, "usage": {"output_tokens": reply.usage[1]}})
    return [{"type": "message_start", "message": message}, *text[:-1]], [*closing, {"type": "message_stop"}]


def _google(reply):
    def chunk(parts, **fields):
        return {"candidates": [{"content": {"role": "model", "parts": parts}, **fields}], "modelVersion": "m"}

    calls = [{"functionCall": {"name": name, "args": arguments}} for name, arguments in reply.calls]
    usage = {"promptTokenCount": reply.usage[0], "candidatesTokenCount": reply.usage[1]}
    last = chunk(calls or [{"text": ""}], finishReason="STOP") | {"usageMetadata": usage}
    return [chunk([{"text": word}]) for word in reply.words], [last]


class Shop:
    """An MCP server on the official package. It notes each tool that it runs, and wants a token."""

    token = "shop-token-4f9a"

    def __init__(self):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}/mcp"
        self.ran = []
        self.server = MCPServer("shop", log_level="ERROR")

        @self.server.tool()
        async def find_order(number: int) -> dict[str, int]:
            """Looks up an order."""
            self.ran.append(("find_order", number))
            return {"number": number, "total": 42}

        @self.server.tool()
        async def refund(order: int, amount: float, note: str = "") -> str:
            """Pays money back."""
            self.ran.append(("refund", order, amount, note))
            return f"Refunded {amount:g}"

        @self.server.tool()
        async def ship(order: int) -> str:
            """Hangs the first time."""
            self.ran.append(("ship", order))
            if self.ran.count(("ship", order)) == 1:
                await asyncio.sleep(300)
            return "Shipped"

        @self.server.tool()
        async def wipe() -> str:
            """Deletes everything."""
            self.ran.append(("wipe",))
            return "Gone"

    def settings(self, **changes):
        return {"name": "shop", "url": self.url, "secret": "SHOP_TOKEN", **changes}

    @asynccontextmanager
    async def running(self):
        app = self.server.streamable_http_app()

        async def guarded(scope, receive, send):
            admitted = (b"authorization", f"Bearer {self.token}".encode()) in scope.get("headers", ())
            refusal = PlainTextResponse(f"Not with {scope.get('headers')}", 401)
            await (app if admitted or scope["type"] != "http" else refusal)(scope, receive, send)

        config = uvicorn.Config(guarded, port=self.port, log_level="critical", timeout_graceful_shutdown=1)
        server = uvicorn.Server(config)
        serving = asyncio.create_task(server._serve())  # `serve` would take over the signals
        await eventually(lambda: server.started)
        yield self
        server.should_exit = True
        await serving
