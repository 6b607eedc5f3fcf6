"""The webhook that the push checks give to an agent."""

from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Protocol

from aiohttp import web


@dataclass(frozen=True)
class Delivery:
    authorization: str
    body: bytes


class Receiver(Protocol):
    linger: float  # how many seconds to listen for a resend after the last delivery

    def url(self, hook: str) -> str: ...

    async def deliveries(self, hook: str) -> list[Delivery]: ...


class LocalReceiver:
    def __init__(self, linger: float) -> None:
        self.linger = linger
        self.base_url = ""
        self._received: dict[str, list[Delivery]] = defaultdict(list)

    def url(self, hook: str) -> str:
        return f"{self.base_url}/{hook}"

    async def deliveries(self, hook: str) -> list[Delivery]:
        return list(self._received[hook])

    async def receive(self, request: web.BaseRequest) -> web.Response:
        delivery = Delivery(request.headers.get("Authorization", ""), await request.read())
        self._received[request.path.rpartition("/")[2]].append(delivery)
        return web.Response()


@asynccontextmanager
async def listen(*, port: int = 0, public_url: str | None = None, linger: float = 2) -> AsyncIterator[Receiver]:
    """Listens on loopback. `public_url` is a tunnel or proxy that leads there."""
    receiver = LocalReceiver(linger)
    runner = web.ServerRunner(web.Server(receiver.receive, access_log=None))
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", port).start()
        receiver.base_url = (public_url or f"http://127.0.0.1:{runner.addresses[0][1]}").rstrip("/")
        yield receiver
    finally:
        await runner.cleanup()
