"""What a card tells verifiers and registries."""

from typing import Any

from hall_agents.catalog.directory import Served
from hall_agents.conformance.samples import Sample, samples_extension


def with_additions(served: Served, card: dict[str, Any]) -> dict[str, Any]:
    """Adds the provider, and the safe samples of the skills that `card` lists."""
    agent, contracts = served.agent, served.version.manifest["skills"]
    if agent.provider_url:
        card = card | {
            "provider": {"organization": agent.provider_name or agent.tenant.name, "url": agent.provider_url}
        }
    samples = [
        Sample({"parts": parts, "metadata": {"skillId": skill["id"]}}, skill["id"])
        for skill in card["skills"]
        if (parts := contracts[skill["id"]].get("safeSample"))
    ]
    if not samples:
        return card
    extensions = [*card["capabilities"].get("extensions", []), samples_extension(samples)]
    return card | {"capabilities": card["capabilities"] | {"extensions": extensions}}
