"""Which credentials an agent accepts. The check and the card's security section both come from here."""

from typing import Any

from pydantic import BaseModel


class AccessPolicy(BaseModel, frozen=True):
    api_key: bool = True

    def card_fields(self, tenant_slug: str, agent_slug: str) -> dict[str, Any]:
        """`securitySchemes` and `securityRequirements`, as a card holds them."""
        return {
            "securitySchemes": {"apiKey": {"apiKeySecurityScheme": {"location": "header", "name": "X-API-Key"}}},
            "securityRequirements": [{"schemes": {"apiKey": {"list": ["a2a"]}}}],
        }
