"""The guarded client for libraries that are built on httpx, or on its fork httpx2."""

from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, contextmanager
from functools import cache
from types import ModuleType
from typing import Any

from hall_platform.outbound.client import TimedOut, stream
from hall_platform.outbound.guard import Exempt, OutboundError

# aiohttp frames and decompresses bodies itself, so that the size cap counts what they unpack to.
_FRAMING = {"accept-encoding", "content-encoding", "content-length", "transfer-encoding"}


def guarded_client(
    httpx: ModuleType, *, deadline: float = 900, max_bytes: int = 64 * 2**20, exempt: Exempt = (), **options: Any
) -> Any:
    """An `AsyncClient` of the given library, made with `options`. Its `timeout` bounds each wait, `deadline` a call.

    Failures are the library's `TransportError`, whose `__cause__` is the `OutboundError`.
    """
    transport = _transport_class(httpx)(timeout=deadline, max_bytes=max_bytes, exempt=exempt)
    return httpx.AsyncClient(**{"timeout": 120, **options}, transport=transport, trust_env=False)


@cache
def _transport_class(httpx: Any) -> Any:
    @contextmanager
    def native_errors() -> Iterator[None]:
        try:
            yield
        except OutboundError as error:
            raise (httpx.ReadTimeout if isinstance(error, TimedOut) else httpx.NetworkError)(str(error)) from error

    class Body(httpx.AsyncByteStream):  # type: ignore[misc]
        def __init__(self, chunks: AsyncIterator[bytes], call: AsyncExitStack) -> None:
            self.chunks = chunks
            self.aclose = call.aclose

        async def __aiter__(self) -> AsyncIterator[bytes]:
            with native_errors():
                async for chunk in self.chunks:
                    yield chunk

    class Transport(httpx.AsyncBaseTransport):  # type: ignore[misc]
        def __init__(self, **limits: Any) -> None:
            self.limits = limits

        async def handle_async_request(self, request: Any) -> Any:
            call = AsyncExitStack()
            opening = stream(
                request.method,
                str(request.url),
                headers=[header for header in request.headers.multi_items() if header[0] not in _FRAMING],
                body=await request.aread() or None,
                silence=request.extensions.get("timeout", {}).get("read"),
                **self.limits,
            )
            with native_errors():
                reply = await call.enter_async_context(opening)
            headers = [
                (name, value.encode(errors="surrogateescape"))
                for name, value in reply.headers.items()
                if name.lower() not in _FRAMING
            ]
            return httpx.Response(reply.status, headers=headers, stream=Body(reply.chunks, call))

    return Transport
