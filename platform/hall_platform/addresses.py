"""IP addresses, and which of them a request really came from."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address

from django.conf import settings


def parse_address(address: str) -> IPv4Address | IPv6Address | None:
    try:
        ip = ip_address(address)
    except ValueError:
        return None
    return (ip.ipv4_mapped or ip) if isinstance(ip, IPv6Address) else ip


def is_within(address: str, networks: Iterable[IPv4Network | IPv6Network]) -> bool:
    ip = parse_address(address)
    return ip is not None and any(ip in network for network in networks)


def is_trusted_proxy(address: str) -> bool:
    return is_within(address, settings.TRUSTED_PROXIES)


def client_address(peer: str, forwarded_for: str) -> str:
    """The nearest hop that is not one of our proxies. Anything beyond it is the client's own claim."""
    hops = [*filter(None, map(str.strip, forwarded_for.split(","))), peer]
    return next((hop for hop in reversed(hops) if not is_trusted_proxy(hop)), hops[0])
