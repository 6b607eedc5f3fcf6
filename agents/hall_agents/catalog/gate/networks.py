"""Where the gate's requests may go."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path

import grpc
from django.conf import settings
from yarl import URL

from hall_agents.conformance.addresses import host_and_port
from hall_agents.conformance.network import MAX_ANSWER_BYTES, Network
from hall_platform import outbound
from hall_platform.outbound import guard
from hall_platform.outbound.client import StreamedReply


class OwnListener(Network):
    """Sends everything to our listener, whatever host the card names. The public address may not resolve from here."""

    def locate(self, url: str) -> str:
        path = url.removeprefix(settings.PUBLIC_URL) if url.startswith(settings.PUBLIC_URL) else URL(url).raw_path_qs
        return f"{settings.LISTENER_URL}/{path.lstrip('/')}"

    async def locate_grpc(self, host: str, port: int) -> tuple[str, int]:
        host, own_port = host_and_port(settings.GRPC_LISTENER)
        return host, own_port or settings.GRPC_PORT

    def grpc_credentials(self, url: str) -> grpc.ChannelCredentials | None:
        if not settings.GRPC_CERTIFICATE:
            return None
        return grpc.ssl_channel_credentials(Path(settings.GRPC_CERTIFICATE).read_bytes())  # trusts just our own


class Guarded(Network):
    """For an address that a tenant chose."""

    async def locate_grpc(self, host: str, port: int) -> tuple[str, int]:
        # The channel is given the address that was checked, and resolves nothing itself.
        address = next(filter(guard.may_connect, await guard.resolve(host)), None)
        if address is None:
            raise guard.private(host)
        return address, port

    @asynccontextmanager
    async def request(
        self, verb: str, url: str, headers: Mapping[str, str], body: bytes | None = None
    ) -> AsyncIterator[StreamedReply]:
        patience = 2 * settings.GATE_TIMEOUT  # the checks keep their own time
        async with outbound.stream(
            verb, url, headers=headers, body=body, timeout=patience, max_bytes=MAX_ANSWER_BYTES
        ) as reply:
            yield reply
