"""An agent's card: what its version says of itself, and what the platform enforces around it."""

import re
from enum import StrEnum
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from django.conf import settings

from agenthall.questions import STRUCTURED_INPUT
from agenthall.values import digest_of_text, to_json
from hall_agents.catalog.additions import with_additions
from hall_agents.catalog.directory import Served
from hall_agents.catalog.legacy_cards import with_legacy_fields
from hall_agents.signing.cards import signed

Card = dict[str, Any]

_STRUCTURED_INPUT = {
    "uri": STRUCTURED_INPUT,
    "description": "Typed questions carry a JSON Schema.",
    "params": {"jsonschema_draft": "2020-12"},
}


class Binding(StrEnum):
    JSONRPC = "JSONRPC"
    HTTP_JSON = "HTTP+JSON"
    GRPC = "GRPC"


class Capability(StrEnum):
    STREAMING = "streaming"
    PUSH = "pushNotifications"
    EXTENDED_CARD = "extendedAgentCard"


_SWITCHES = {Binding.JSONRPC: "serves_jsonrpc", Binding.HTTP_JSON: "serves_http_json", Binding.GRPC: "serves_grpc"}


def serves(served: Served, binding: Binding) -> bool:
    return bool(getattr(served.agent, _SWITCHES[binding]))


def offers(served: Served, capability: Capability) -> bool:
    """The card and the refusals both come from here, so they cannot disagree."""
    if capability is Capability.EXTENDED_CARD:
        return any(skill["private"] for skill in served.version.manifest["skills"].values())
    return served.agent.streaming if capability is Capability.STREAMING else served.agent.push_notifications


def visible_skills(manifest: dict[str, Any], *, extended: bool) -> list[dict[str, Any]]:
    """The card's skill entries. Private skills are for authenticated callers only."""
    return [skill for skill in manifest["card"]["skills"] if extended or not manifest["skills"][skill["id"]]["private"]]


def extensions_of(served: Served) -> list[dict[str, Any]]:
    extensions = [_STRUCTURED_INPUT, *served.version.manifest.get("extensions", ())]
    return list({extension["uri"]: extension for extension in extensions}.values())


def routing_key(served: Served) -> str:
    """The value of a request's `tenant` field that names this agent."""
    return f"{served.door.tenant_slug}.{served.door.agent_slug}"


def build_card(served: Served, *, extended: bool = False) -> Card:
    """The card in 1.0's fields alone, unsigned."""
    door, manifest = served.door, served.version.manifest
    skills, scopes = [], set()
    for skill in visible_skills(manifest, extended=extended):
        needed = manifest["skills"][skill["id"]]["scopes"]
        scopes.update(needed)
        requirements = door.policy.requirements(needed) if needed else []
        skills.append(skill | {"securityRequirements": requirements} if requirements else skill)
    capabilities: Card = {capability.value: True for capability in Capability if offers(served, capability)}
    card = {
        **manifest["card"],
        "supportedInterfaces": _interfaces(served),
        "capabilities": capabilities | {"extensions": extensions_of(served)},
        "defaultInputModes": list(dict.fromkeys(mode for skill in skills for mode in skill["inputModes"])),
        "defaultOutputModes": list(dict.fromkeys(mode for skill in skills for mode in skill["outputModes"])),
        "skills": skills,
        **door.policy.card_fields(door.tenant_slug, door.agent_slug, scopes),
    }
    return with_additions(served, card)


def _interfaces(served: Served) -> list[Card]:
    url, grpc_address = settings.PUBLIC_URL + served.path, settings.GRPC_ADDRESS
    # A version on trial answers at an address of its own, while the host name stays with the published one.
    if served.agent.host_name and not served.trial:
        public = urlsplit(settings.PUBLIC_URL)
        url = f"{public.scheme}://{served.agent.host_name}{f':{public.port}' if public.port else ''}"
        grpc_address = re.sub(r"^(\w+://)?(\[.*]|[^:/]*)", rf"\g<1>{served.agent.host_name}", grpc_address)
    interfaces: list[Card] = [
        {"url": url, "protocolBinding": Binding.JSONRPC, "protocolVersion": "1.0"},
        {"url": url, "protocolBinding": Binding.HTTP_JSON, "protocolVersion": "1.0"},
        {"url": grpc_address, "protocolBinding": Binding.GRPC, "protocolVersion": "1.0", "tenant": routing_key(served)},
        {"url": url, "protocolBinding": Binding.JSONRPC, "protocolVersion": "0.3"},
    ]
    return [interface for interface in interfaces if serves(served, interface["protocolBinding"])]


class EncodedCard(NamedTuple):
    json: str
    etag: str


# By identity: the directory makes a new `Served` whenever it looks an agent up again. Holding it keeps its id taken.
_encoded: dict[tuple[int, bool, bool, bool], tuple[Served, EncodedCard]] = {}
_MAX_ENCODED = 1000


async def encoded_card(
    served: Served, *, extended: bool = False, legacy: bool = True, grpc: bool = True
) -> EncodedCard:
    """The card as it is sent. With `legacy`, 0.3 clients can read it too."""
    key = (id(served), extended, legacy, grpc)
    if key not in _encoded:
        card = build_card(served, extended=extended)
        if not grpc:
            card["supportedInterfaces"] = [
                each for each in _interfaces(served) if each["protocolBinding"] != Binding.GRPC
            ]
        text = to_json(await signed(served.door, with_legacy_fields(card) if legacy else card))
        if len(_encoded) >= _MAX_ENCODED:
            _encoded.clear()
        _encoded[key] = served, EncodedCard(text, f'"{digest_of_text(text)}"')
    return _encoded[key][1]
