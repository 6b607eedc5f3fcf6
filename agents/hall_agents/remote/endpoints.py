"""Where an outside agent answers, and how it wants its credential."""

from typing import Any, Self

from pydantic import BaseModel

_BINDINGS = ("JSONRPC", "HTTP+JSON")


class Endpoint(BaseModel):
    url: str
    binding: str
    version: str
    tenant: str = ""
    streams: bool = False
    secret: str = ""  # the name of the tenant's secret; with none, a signed token is sent
    key_header: str = ""  # with none, the secret is a bearer token

    @classmethod
    def from_card(cls, card: dict[str, Any], secret: str = "", secret_is_token: bool = True) -> Self:
        """`card` is in 1.0's fields. Raises `ValueError` if there is no way to call it."""
        usable = [each for each in card.get("supportedInterfaces", ()) if each.get("protocolBinding") in _BINDINGS]
        if not usable:
            raise ValueError("The agent's card offers neither JSON-RPC nor HTTP+JSON.")
        interface = min(usable, key=lambda each: each.get("protocolVersion", "0.3").startswith("0."))
        keys = (scheme.get("apiKeySecurityScheme", {}) for scheme in card.get("securitySchemes", {}).values())
        header = next((key["name"] for key in keys if key.get("location") == "header"), "")
        if secret and not (secret_is_token or header):
            raise ValueError("The agent's card declares no header for an API key.")
        return cls(
            url=interface["url"],
            binding=interface["protocolBinding"],
            version=".".join(interface.get("protocolVersion", "0.3").split(".")[:2]),
            tenant=interface.get("tenant", ""),
            streams=bool(card.get("capabilities", {}).get("streaming")),
            secret=secret,
            key_header="" if secret_is_token else header,
        )
