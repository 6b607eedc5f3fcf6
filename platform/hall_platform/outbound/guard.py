"""Which addresses may be contacted."""

import asyncio
import socket
from collections.abc import Collection
from ipaddress import IPv4Address, IPv6Address, ip_network

from django.conf import settings
from yarl import URL

from hall_platform.addresses import is_within, parse_address

# Hosts and ports, as a URL spells them, that the platform itself listens on and so may contact.
Exempt = Collection[tuple[str, int]]

_NAT64 = ip_network("64:ff9b::/96")
_IPV6_UNICAST = ip_network("2000::/3")
_IETF_PROTOCOLS = ip_network("192.0.0.0/24")  # older Pythons call most of it global


class OutboundError(Exception):
    """A call that gave no usable reply. Its text names the host, never a path or a header, which may be secret."""


class Refused(OutboundError):
    """The URL may not be contacted, and was not."""


def private(host: str | None) -> Refused:
    return Refused(f"{host} is not a public address. The operator can permit it in AGENTHALL_OUTBOUND_ALLOW.")


def may_connect(address: str) -> bool:
    ip = parse_address(address)
    return ip is not None and (_is_public(ip) or is_within(address, settings.OUTBOUND_ALLOW))


def _is_public(ip: IPv4Address | IPv6Address) -> bool:
    if isinstance(ip, IPv4Address):
        return ip.is_global and not ip.is_multicast and ip not in _IETF_PROTOCOLS
    if carried := IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.sixtofour:
        return _is_public(carried)
    return ip.is_global and ip in _IPV6_UNICAST


async def resolve(host: str) -> list[str]:
    """The addresses of a name. Every look-up comes through here."""
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(address[0]) for *_, address in found]


def parse(url: str) -> URL:
    try:
        parsed = URL(url)
        if parsed.scheme in ("http", "https") and parsed.host and parsed.port and url.isprintable():
            str(parsed.raw_host).encode("idna")  # raises on an empty or overlong label
            return parsed
    except ValueError:
        pass
    raise Refused("The URL must begin with http:// or https:// and name a valid host and port.")


async def check_url(url: str, *, exempt: Exempt = ()) -> None:
    """Raises `Refused` for a URL that is not worth storing.

    A name that does not resolve now passes. It may do so later, and what protects us is the check at connection.
    """
    parsed = parse(url)
    if (parsed.host, parsed.port) in exempt:
        return
    try:
        async with asyncio.timeout(2):
            addresses = await resolve(str(parsed.raw_host))
    except OSError:
        return
    if not any(map(may_connect, addresses)):
        raise private(parsed.host)
