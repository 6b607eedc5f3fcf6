"""What the HTTP bindings share: reading a bounded request, and answering with JSON or a stream of events."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import Any

from hall_platform.callers.authentication import Presented
from hall_platform.refusals import Refusal

MAX_REQUEST_BYTES = 32 * 2**20

Scope = Mapping[str, Any]
Receive = Callable[[], Awaitable[Mapping[str, Any]]]
Send = Callable[[Mapping[str, Any]], Awaitable[None]]
Headers = Iterable[tuple[bytes, bytes]]

JSON = (b"content-type", b"application/json")
_EVENT_STREAM = [
    (b"content-type", b"text/event-stream"),
    (b"cache-control", b"no-cache"),
    (b"x-accel-buffering", b"no"),
]
_WATCH_AFTER_SECONDS = 0.5


class TooLarge(Refusal):
    def __init__(self) -> None:
        super().__init__(f"A request may hold at most {MAX_REQUEST_BYTES // 2**20} MiB.")


class Exchange:
    """One request and its response."""

    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.scope = scope
        self.headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
        self.streaming = False
        self._receive = receive
        self._send = send
        self._watcher: asyncio.TimerHandle | asyncio.Task[None] | None = None
        self._hung_up = False

    @property
    def presented(self) -> Presented:
        return Presented(self.headers, (self.scope.get("client") or [""])[0])

    async def serve(self, handler: Callable[["Exchange"], Awaitable[None]]) -> None:
        try:
            await handler(self)
        except asyncio.CancelledError:
            if not self._hung_up:
                raise
        finally:
            if self._watcher:
                self._watcher.cancel()

    async def read_body(self) -> bytes:
        """From here on, the handler is cancelled if the client hangs up."""
        if int(self.headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
            raise TooLarge
        chunks, size, more = [], 0, True
        while more:
            message = await self._receive()
            if message["type"] == "http.disconnect":
                self._hung_up = True
                raise asyncio.CancelledError
            chunks.append(message.get("body", b""))
            size += len(chunks[-1])
            more = message.get("more_body", False)
            if size > MAX_REQUEST_BYTES:
                raise TooLarge
        handler = asyncio.current_task()
        assert handler
        # Most requests are over before they would need a task of their own to watch the connection.
        self._watcher = asyncio.get_running_loop().call_later(_WATCH_AFTER_SECONDS, self._watch, handler)
        return b"".join(chunks)

    async def respond(self, status: int, body: bytes, headers: Headers = (JSON,)) -> None:
        length = (b"content-length", b"%d" % len(body))
        await self._send({"type": "http.response.start", "status": status, "headers": [*headers, length]})
        await self._send({"type": "http.response.body", "body": body})

    async def send_events(self, events: list[tuple[int | None, str]], *, last: bool = False) -> None:
        """Sends ids and JSON texts as server-sent events, or a keep-alive if there are none."""
        if not self.streaming:
            self.streaming = True
            await self._send({"type": "http.response.start", "status": 200, "headers": _EVENT_STREAM})
        text = "".join(f"data: {data}\n\n" if seq is None else f"id: {seq}\ndata: {data}\n\n" for seq, data in events)
        if not text.isascii():  # some clients take these for line ends
            text = text.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029").replace("\x85", "\\u0085")
        body = text.encode() or b": keep-alive\n\n"
        await self._send({"type": "http.response.body", "body": body, "more_body": not last})

    def _watch(self, handler: asyncio.Task[Any]) -> None:
        async def cancel_on_disconnect() -> None:
            while (await self._receive())["type"] != "http.disconnect":
                pass
            self._hung_up = True
            handler.cancel()

        self._watcher = asyncio.create_task(cancel_on_disconnect())
