"""Finds and reads a card."""

import asyncio
from copy import deepcopy
from urllib.parse import urlsplit

import msgspec
from a2a.client.card_resolver import parse_agent_card
from a2a.types import AgentCard, AgentInterface

from hall_agents.conformance.dialects import Json
from hall_agents.conformance.lines import UNREADABLE
from hall_agents.conformance.network import UNREACHABLE, Network, read_body

WELL_KNOWN = "/.well-known/agent-card.json"
MAX_CARD_BYTES = 2**20


class NoCard(Exception):
    pass


async def fetch_card(url: str, network: Network, headers: dict[str, str], timeout: float) -> tuple[str, Json]:
    """Takes an agent's address or its card's, and returns the card's address and the card."""
    if urlsplit(url).path.endswith(".json"):
        candidates = [url]
    else:
        candidates = [url.rstrip("/") + WELL_KNOWN, url.rstrip("/") + "/.well-known/agent.json", url]
    faults = []
    for candidate in candidates:
        try:
            async with asyncio.timeout(timeout):
                return candidate, await _fetch(candidate, network, headers)
        except TimeoutError as error:
            raise NoCard(f"{candidate} gave no answer in {timeout:g} s") from error
        except UNREACHABLE as error:
            raise NoCard(f"{candidate}: {error}") from error
        except UNREADABLE as error:
            faults.append(f"{candidate}: {error}")
    raise NoCard(faults[0])


async def _fetch(url: str, network: Network, headers: dict[str, str]) -> Json:
    # The credentials go along only if the card is not served without them.
    for sent in ({}, headers):
        async with network.request("GET", url, sent) as response:
            if response.status == 200:
                return msgspec.json.decode((await read_body(response, MAX_CARD_BYTES)).decode("utf-8-sig"), type=Json)
        if response.status not in (401, 403):
            break
    moved = f", to {response.headers['Location']}" if "Location" in response.headers else ""
    raise ValueError(f"HTTP {response.status}{moved}")


def read_card(document: Json) -> AgentCard:
    """Reads a card of either generation as 1.0. What it tells only 0.3 clients becomes an interface too."""
    try:
        card = parse_agent_card(deepcopy(document))
        for_legacy = parse_agent_card({k: deepcopy(v) for k, v in document.items() if k != "supportedInterfaces"})
    except UNREADABLE as error:
        raise NoCard(f"it is not an agent card: {error}") from error
    interfaces: dict[tuple[str, str, str], AgentInterface] = {}
    for interface in (*card.supported_interfaces, *for_legacy.supported_interfaces):
        interfaces.setdefault((interface.url, interface.protocol_binding, interface.protocol_version[:3]), interface)
    distinct = deepcopy(list(interfaces.values()))
    card.ClearField("supported_interfaces")
    card.supported_interfaces.extend(distinct)
    return card
