"""How far away a host is, judged by its name alone."""

import ipaddress
from enum import Enum
from urllib.parse import urlsplit

_PRIVATE_SUFFIXES = (".internal", ".local", ".lan", ".corp", ".svc", ".home.arpa")


class Reach(Enum):
    NOWHERE = "no host's address"
    MACHINE = "a loopback address"
    NETWORK = "a private address"
    WORLD = "a public address"


def host_and_port(url: str) -> tuple[str, int | None]:
    """Takes gRPC's bare `host:port` too. Raises `ValueError` for a malformed address."""
    parts = urlsplit(url if "://" in url else f"//{url}")
    if not parts.hostname or any(character.isspace() for character in url):
        raise ValueError("it names no host")
    return parts.hostname, parts.port


def reach_of(url: str) -> Reach:
    try:
        host, _ = host_and_port(url)
    except ValueError:
        return Reach.NOWHERE
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        host = host.rstrip(".")
        if host == "localhost" or host.endswith(".localhost"):
            return Reach.MACHINE
        return Reach.NETWORK if "." not in host or host.endswith(_PRIVATE_SUFFIXES) else Reach.WORLD
    if address.is_unspecified:
        return Reach.NOWHERE
    return Reach.MACHINE if address.is_loopback else Reach.WORLD if address.is_global else Reach.NETWORK


def is_internal(url: str, *, seen_from: str) -> bool:
    """Whether `url` is of no use to everyone who can read the card at `seen_from`."""
    return reach_of(url) not in (Reach.WORLD, reach_of(seen_from))
