"""Adds what A2A 0.3 clients look for to a 1.0 card. Each generation ignores the other's fields."""

from typing import Any

Json = dict[str, Any]

_SCHEME_TYPES = {
    "apiKeySecurityScheme": "apiKey",
    "httpAuthSecurityScheme": "http",
    "oauth2SecurityScheme": "oauth2",
    "openIdConnectSecurityScheme": "openIdConnect",
    "mtlsSecurityScheme": "mutualTLS",
}


def with_legacy_fields(card: Json) -> Json:
    url = next((each["url"] for each in card["supportedInterfaces"] if each["protocolVersion"] == "0.3"), None)
    if url is None:
        return card
    schemes = card.get("securitySchemes", {})
    # 0.3 has no device flow, so its clients are not offered one.
    usable = {name for name, each in schemes.items() if "deviceCode" not in _scheme(each).get("flows", ())}
    legacy = _with_security(card, usable) | {"url": url, "preferredTransport": "JSONRPC", "protocolVersion": "0.3.0"}
    legacy["skills"] = [_with_security(skill, usable) for skill in card["skills"]]
    if schemes:
        legacy["securitySchemes"] = {name: _scheme(scheme) for name, scheme in schemes.items()}
    if card["capabilities"].get("extendedAgentCard"):
        legacy["supportsAuthenticatedExtendedCard"] = True
    return legacy


def _with_security(holder: Json, usable: set[str]) -> Json:
    security = [
        {name: scopes["list"] for name, scopes in requirement["schemes"].items()}
        for requirement in holder.get("securityRequirements", ())
        if requirement["schemes"].keys() <= usable
    ]
    return holder | {"security": security} if security else holder


def _scheme(scheme: Json) -> Json:
    ((kind, fields),) = scheme.items()
    flat = {"in" if name == "location" else name: value for name, value in fields.items()}
    return {**scheme, "type": _SCHEME_TYPES[kind], **flat}
