"""One ASGI request, on any binding: read within the limits, answered, and given up if its client goes."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NoReturn

from django.http.request import split_domain_port

from hall_platform.callers.authentication import Presented
from hall_platform.refusals import Unavailable
from hall_tasks.errors import MAX_REQUEST_BYTES, TooLarge

Scope = dict[str, Any]
Receive = Callable[[], Awaitable[Mapping[str, Any]]]
Send = Callable[[Mapping[str, Any]], Awaitable[None]]

# A request in progress takes several times its size in memory, so one tenant may have only this much in progress.
MAX_BYTES_IN_PROGRESS = 8 * MAX_REQUEST_BYTES
# Streams never end by themselves. Those still open after this are cut, and their clients resume elsewhere.
SHUTDOWN_SECONDS = 3
_SMALL_BYTES = 64 * 1024
_WATCH_AFTER_SECONDS = 0.5

_bytes_in_progress: Counter[int | None] = Counter()  # by tenant, or None while that is unknown


class Exchange:
    def __init__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self.headers = _header_map(scope["headers"])
        self.presented = Presented(self.headers, (scope.get("client") or [""])[0])
        self.started = False
        self._receive = receive
        self._send = send
        self._watcher: asyncio.TimerHandle | asyncio.Task[None] | None = None
        self._hung_up = False
        self._tenant_id: int | None = None
        self._size = 0

    async def serve(self, handling: Awaitable[None]) -> None:
        try:
            await handling
        except asyncio.CancelledError:
            if not self._hung_up:
                raise
        finally:
            self.release_bytes()
            if self._watcher:
                self._watcher.cancel()
                self._watcher = None  # or the cancelled task's traceback would make a cycle of the whole request

    async def read_body(self, tenant_id: int | None, framing_bytes: int = 0) -> bytes:
        """From here on, the handler is cancelled if the client hangs up."""
        most = MAX_REQUEST_BYTES + framing_bytes
        if int(self.headers.get("content-length", 0)) > most:
            raise TooLarge
        chunks, size, more = [], 0, True
        while more:
            message = await self._receive()
            if message["type"] == "http.disconnect":
                self._hang_up()
            chunks.append(message.get("body", b""))
            size += len(chunks[-1])
            more = message.get("more_body", False)
            if size > most:
                raise TooLarge
            self.hold_bytes(tenant_id, size)
        handler = asyncio.current_task()
        assert handler
        # Most requests are over before they would need a task of their own to watch the connection.
        self._watcher = asyncio.get_running_loop().call_later(_WATCH_AFTER_SECONDS, self._watch, handler)
        return b"".join(chunks)

    def hold_bytes(self, tenant_id: int | None, size: int) -> None:
        """Counts this request at that size, in place of what it held before."""
        self.release_bytes()
        self._tenant_id, self._size = tenant_id, size
        _bytes_in_progress[tenant_id] += size
        # Large requests cannot crowd out small ones.
        if _bytes_in_progress[tenant_id] > MAX_BYTES_IN_PROGRESS * (1 if size > _SMALL_BYTES else 2):
            raise Unavailable("Too many large requests are in progress. Send the same request again.")

    def release_bytes(self) -> None:
        if self._size:
            _bytes_in_progress[self._tenant_id] -= self._size
            self._size = 0

    async def start(self, status: int, headers: dict[str, str], *, trailers: bool = False) -> None:
        self.started = True
        self.release_bytes()
        await self.send(
            {"type": "http.response.start", "status": status, "headers": pairs(headers), "trailers": trailers}
        )

    async def write(self, body: bytes, *, last: bool) -> None:
        await self.send({"type": "http.response.body", "body": body, "more_body": not last})

    async def send(self, message: dict[str, Any]) -> None:
        try:
            await self._send(message)
        except OSError:  # how a server may say that the client has gone
            self._hang_up()

    def _hang_up(self) -> NoReturn:
        self._hung_up = True
        raise asyncio.CancelledError

    def _watch(self, handler: asyncio.Task[Any]) -> None:
        async def cancel_on_disconnect() -> None:
            while (await self._receive())["type"] != "http.disconnect":
                pass
            self._hung_up = True
            handler.cancel()

        self._watcher = asyncio.create_task(cancel_on_disconnect())


def host_name(scope: Scope) -> str:
    return split_domain_port(dict(scope["headers"]).get(b"host", b"").decode("latin-1"))[0]


def pairs(headers: dict[str, str]) -> list[tuple[bytes, bytes]]:
    return [(name.encode(), value.encode()) for name, value in headers.items()]


def _header_map(fields: list[tuple[bytes, bytes]]) -> dict[str, str]:
    """A header that is repeated means the list of its values."""
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in fields}
    if len(headers) < len(fields):
        values: dict[bytes, dict[bytes, None]] = {}
        for name, value in fields:
            values.setdefault(name, {})[value] = None
        return _header_map([(name, b",".join(each)) for name, each in values.items()])
    return headers
