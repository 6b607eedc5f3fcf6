"""Guarded requests: no private addresses, redirects, proxies or cookies, and bounded size and time."""

import asyncio
import errno
import socket
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import dataclass

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult

from hall_platform.outbound import guard
from hall_platform.outbound.guard import Exempt, OutboundError

Headers = Mapping[str, str] | Iterable[tuple[str, str]]


class TimedOut(OutboundError):
    pass


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes


@dataclass(frozen=True, slots=True)
class StreamedReply:
    status: int
    headers: Mapping[str, str]
    chunks: AsyncIterator[bytes]  # decompressed


class _Resolver(AbstractResolver):
    async def resolve(self, host: str, port: int = 0, family: int = socket.AF_INET) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=address,
                port=port,
                family=socket.AF_INET6 if ":" in address else socket.AF_INET,
                proto=0,
                flags=socket.AI_NUMERICHOST,
            )
            for address in await guard.resolve(host)
        ]

    async def close(self) -> None:
        pass


def _guarded_socket(target: aiohttp.AddrInfoType) -> socket.socket:
    # The address checked is the one connected to, so a name that changes its answer gains nothing.
    family, kind, protocol, _, address = target
    if not guard.may_connect(address[0]):
        raise PermissionError(errno.EACCES, "not a public address")
    return socket.socket(family, kind, protocol)


def _new_session(*, guarded: bool) -> aiohttp.ClientSession:
    # No limit on connections: receivers that hang must not make others wait for a slot.
    connector = aiohttp.TCPConnector(limit=0, resolver=_Resolver(), socket_factory=_guarded_socket if guarded else None)
    return aiohttp.ClientSession(
        connector=connector, cookie_jar=aiohttp.DummyCookieJar(), headers={"User-Agent": "Agenthall"}
    )


_pools: dict[asyncio.AbstractEventLoop, tuple[aiohttp.ClientSession, object]] = {}


async def _pool() -> aiohttp.ClientSession:
    loop = asyncio.get_running_loop()

    async def until_shutdown() -> AsyncIterator[aiohttp.ClientSession]:
        # A loop closes its unfinished generators as it ends, and so this session.
        async with _new_session(guarded=True) as session:
            try:
                yield session
            finally:
                del _pools[loop]

    if loop not in _pools:
        keeper = until_shutdown()
        _pools[loop] = await anext(keeper), keeper
    return _pools[loop][0]


@contextmanager
def _plain_errors(host: str | None) -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise TimedOut(f"{host} did not answer in time.") from None
    except aiohttp.ClientConnectorError as error:
        if isinstance(error.os_error, PermissionError):
            raise guard.private(host) from None
        raise OutboundError(f"Could not connect to {host}: {error.os_error.strerror or error.os_error}") from None
    except (aiohttp.ClientError, ValueError) as error:
        raise OutboundError(f"The call to {host} failed: {type(error).__name__}.") from None


async def _capped(response: aiohttp.ClientResponse, max_bytes: int) -> AsyncIterator[bytes]:
    size = 0
    with _plain_errors(response.url.host):
        async for chunk in response.content.iter_any():
            size += len(chunk)
            if size > max_bytes:
                raise OutboundError(f"{response.url.host} sent more than the {max_bytes} bytes allowed.")
            yield chunk


@asynccontextmanager
async def stream(
    method: str,
    url: str,
    *,
    headers: Headers = (),
    body: bytes | None = None,
    timeout: float = 10,
    silence: float | None = None,
    max_bytes: int = 2**20,
    exempt: Exempt = (),
) -> AsyncIterator[StreamedReply]:
    """Raises `OutboundError`, but not for a status. `timeout` bounds the whole call and `silence` each wait in it."""
    target = guard.parse(url)
    async with AsyncExitStack() as stack:
        if (target.host, target.port) in exempt:
            # Its own session, or a later call without the exemption could reuse the connection.
            session = await stack.enter_async_context(_new_session(guarded=False))
        else:
            session = await _pool()
        limits = aiohttp.ClientTimeout(total=timeout, sock_connect=10, sock_read=silence)
        with _plain_errors(target.host):
            response = await stack.enter_async_context(
                session.request(method, target, headers=headers, data=body, timeout=limits, allow_redirects=False)
            )
        yield StreamedReply(response.status, response.headers, _capped(response, max_bytes))


async def request(
    method: str,
    url: str,
    *,
    headers: Headers = (),
    body: bytes | None = None,
    timeout: float = 10,
    max_bytes: int = 2**20,
    exempt: Exempt = (),
) -> Reply:
    """`stream`, read to its end."""
    async with stream(
        method, url, headers=headers, body=body, timeout=timeout, max_bytes=max_bytes, exempt=exempt
    ) as reply:
        return Reply(reply.status, reply.headers, b"".join([chunk async for chunk in reply.chunks]))
