"""What the HTTP bindings share: reading a bounded request, and answering with JSON or a stream of events."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from contextlib import closing
from typing import Any
from urllib.parse import parse_qsl

from hall_agents.catalog.directory import Served
from hall_platform.callers.authentication import Presented
from hall_platform.refusals import Unavailable
from hall_tasks.calls import Call, header_map, open_call
from hall_tasks.decoding import parse_json
from hall_tasks.errors import MAX_REQUEST_BYTES, ContentTypeNotSupported, NoSuchAddress, ParseError, TooLarge
from hall_tasks.streams import Frame, TaskStream

Scope = dict[str, Any]
Receive = Callable[[], Awaitable[Mapping[str, Any]]]
Send = Callable[[Mapping[str, Any]], Awaitable[None]]

JSON, A2A_JSON = "application/json", "application/a2a+json"
_STREAM_HEADERS = {"content-type": "text/event-stream", "cache-control": "no-cache", "x-accel-buffering": "no"}
_WATCH_AFTER_SECONDS = 0.5
# A request in progress takes several times its size in memory, so one tenant may have only this much in progress.
MAX_BYTES_IN_PROGRESS = 8 * MAX_REQUEST_BYTES

_bytes_in_progress: Counter[int] = Counter()


class Exchange:
    """One request to an agent, and its response."""

    def __init__(
        self, scope: Scope, receive: Receive, send: Send, find: Callable[[], Awaitable[Served | None]]
    ) -> None:
        self.method: str = scope["method"]
        self.headers = header_map(
            [(name.decode("latin-1"), value.decode("latin-1")) for name, value in scope["headers"]]
        )
        self.query = dict(parse_qsl(scope["query_string"].decode("latin-1"))) if scope["query_string"] else {}
        self._peer = (scope.get("client") or [""])[0]
        self._receive = receive
        self._send = send
        self._find = find
        self._streaming = False
        self._watcher: asyncio.TimerHandle | asyncio.Task[None] | None = None
        self._hung_up = False
        self._tenant_id = self._size = 0

    @property
    def version(self) -> str:
        return self.headers.get("a2a-version") or self.query.get("A2A-Version", "")

    async def served(self) -> Served:
        served = await self._find()
        if served is None:
            raise NoSuchAddress
        return served

    async def open_call(self) -> Call:
        return await open_call(await self.served(), Presented(self.headers, self._peer))

    async def serve(self, handling: Awaitable[None]) -> None:
        try:
            await handling
        except asyncio.CancelledError:
            if not self._hung_up:
                raise
        finally:
            self._release_bytes()
            if self._watcher:
                self._watcher.cancel()

    async def read_json(self, call: Call, if_empty: bytes = b"") -> Any:
        self._tenant_id = call.served.door.tenant_id
        body = await self._read_body()
        call.size = len(body)
        media_type = self.headers.get("content-type", "").partition(";")[0].strip().lower()
        if not body or media_type in (JSON, A2A_JSON):
            return parse_json(body or if_empty)
        # A forgotten header is forgiven, but not in a browser: any site can make one post a form, with its certificate.
        if "origin" not in self.headers:
            try:
                return parse_json(body)
            except ParseError:
                if not media_type:
                    raise
        raise ContentTypeNotSupported(f"Send JSON, with the header `Content-Type: {JSON}`.")

    async def _read_body(self) -> bytes:
        """From here on, the handler is cancelled if the client hangs up."""
        if int(self.headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
            raise TooLarge
        chunks, more = [], True
        while more:
            message = await self._receive()
            if message["type"] == "http.disconnect":
                self._hung_up = True
                raise asyncio.CancelledError
            chunks.append(message.get("body", b""))
            self._size += len(chunks[-1])
            _bytes_in_progress[self._tenant_id] += len(chunks[-1])
            more = message.get("more_body", False)
            if self._size > MAX_REQUEST_BYTES:
                raise TooLarge
            if more and _bytes_in_progress[self._tenant_id] > MAX_BYTES_IN_PROGRESS:
                raise Unavailable("Too many large requests are in progress. Send the same request again.")
        handler = asyncio.current_task()
        assert handler
        # Most requests are over before they would need a task of their own to watch the connection.
        self._watcher = asyncio.get_running_loop().call_later(_WATCH_AFTER_SECONDS, self._watch, handler)
        return b"".join(chunks)

    def _release_bytes(self) -> None:
        _bytes_in_progress[self._tenant_id] -= self._size
        self._size = 0

    async def respond(self, status: int, body: bytes, media_type: str, headers: dict[str, str]) -> None:
        content = {} if status == 304 else {"content-type": media_type, "content-length": str(len(body))}
        await self._start(status, content | headers)
        await self._send({"type": "http.response.body", "body": b"" if self.method == "HEAD" else body})

    async def answer(self, call: Call, text: str, media_type: str) -> None:
        await self.respond(200, text.encode(), media_type, call.response_headers)

    async def begin_stream(self, call: Call) -> None:
        if not self._streaming:
            self._streaming = True
            self._release_bytes()
            await self._start(200, _STREAM_HEADERS | call.response_headers)

    async def stream(self, call: Call, stream: TaskStream, encode: Callable[[Frame], str]) -> None:
        with closing(stream):
            async for frames in stream:
                await self.begin_stream(call)
                events = "".join(f"id: {frame.seq}\ndata: {encode(frame)}\n\n" for frame in frames)
                await self._send_events(events or ": keep-alive\n\n", last=bool(frames) and frames[-1].final)

    async def fail(self, status: int, text: str, media_type: str, headers: dict[str, str], event: str = "") -> None:
        """Once a stream has begun, the error is its last event."""
        if self._streaming:
            await self._send_events((event and f"event: {event}\n") + f"data: {text}\n\n", last=True)
        else:
            await self.respond(status, text.encode(), media_type, headers)

    async def _start(self, status: int, headers: dict[str, str]) -> None:
        encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
        await self._send({"type": "http.response.start", "status": status, "headers": encoded})

    async def _send_events(self, text: str, *, last: bool) -> None:
        if not text.isascii():  # some clients take these for line ends
            text = text.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085")
        await self._send({"type": "http.response.body", "body": text.encode(), "more_body": not last})

    def _watch(self, handler: asyncio.Task[Any]) -> None:
        async def cancel_on_disconnect() -> None:
            while (await self._receive())["type"] != "http.disconnect":
                pass
            self._hung_up = True
            handler.cancel()

        self._watcher = asyncio.create_task(cancel_on_disconnect())
