"""Which credentials an agent accepts. The check and the card's security section both come from here."""

from collections.abc import Iterable
from typing import Any, Self

from django.conf import settings
from pydantic import BaseModel, Field, model_validator

# Every caller has it, and every token must carry it.
BASE_SCOPE = "a2a"


def discovery_url(issuer: str) -> str:
    return f"{issuer.rstrip('/')}/.well-known/openid-configuration"


class AccessPolicy(BaseModel, frozen=True, extra="forbid"):
    api_key: bool = Field(True, title="API keys")
    oauth2: bool = Field(True, title="OAuth2 tokens from this platform")
    jwt: bool = Field(False, title="JWTs from any issuer that the tenant trusts")
    openid_connect: str = Field(
        "", title="Tokens from this trusted OpenID Connect issuer", pattern=r"^(https?://\S+)?$"
    )
    mutual_tls: bool = Field(False, title="Client certificates")
    anonymous: bool = Field(False, title="Anyone, with no credential")

    @model_validator(mode="after")
    def _admits_someone(self) -> Self:
        # A card with no scheme says that none is needed.
        if not any(dict(self).values()):
            raise ValueError("Choose at least one way to call the agent.")
        return self

    @property
    def takes_tokens(self) -> bool:
        return self.oauth2 or self.jwt or bool(self.openid_connect)

    def accepts(self, via: str) -> bool:
        """Whether a caller who came in that way elsewhere could have come in here. A token is known by its issuer."""
        if self.anonymous or via == "platform":
            return True
        return bool(getattr(self, via)) if via in type(self).model_fields else self.jwt or via == self.openid_connect

    def card_fields(self, tenant_slug: str, agent_slug: str, skill_scopes: Iterable[str] = ()) -> dict[str, Any]:
        """`securitySchemes` and `securityRequirements`, as a card holds them.

        Signing drops empty values, so there are none: an agent that anyone may call has schemes but no requirements.
        """
        schemes = self._schemes(skill_scopes)
        fields = {"securitySchemes": schemes, "securityRequirements": [] if self.anonymous else self.requirements()}
        return {name: value for name, value in fields.items() if value}

    def requirements(self, scopes: Iterable[str] = ()) -> list[dict[str, Any]]:
        """Alternatives, one for each scheme. With a skill's scopes, they are that skill's `securityRequirements`."""
        needed = [BASE_SCOPE, *sorted(set(scopes) - {BASE_SCOPE})]
        return [{"schemes": {name: {"list": needed}}} for name in self._schemes(())]

    def _schemes(self, skill_scopes: Iterable[str]) -> dict[str, Any]:
        schemes: dict[str, Any] = {}
        if self.api_key:
            schemes["apiKey"] = {"apiKeySecurityScheme": {"location": "header", "name": "X-API-Key"}}
        if self.oauth2:
            schemes |= _oauth2_schemes(skill_scopes)
        if self.jwt:
            schemes["jwt"] = {"httpAuthSecurityScheme": {"scheme": "Bearer", "bearerFormat": "JWT"}}
        if self.openid_connect:
            url = discovery_url(self.openid_connect)
            schemes["openIdConnect"] = {"openIdConnectSecurityScheme": {"openIdConnectUrl": url}}
        if self.mutual_tls:
            schemes["mutualTls"] = {"mtlsSecurityScheme": {"description": "A client certificate known to the tenant."}}
        return schemes


def _oauth2_schemes(skill_scopes: Iterable[str]) -> dict[str, Any]:
    """One for each flow, because a scheme can hold only one."""
    base = f"{settings.PUBLIC_URL}/oauth"
    scopes = dict.fromkeys(sorted(skill_scopes), "Use the skills that require it") | {BASE_SCOPE: "Call agents"}
    token = {"tokenUrl": f"{base}/token/", "scopes": scopes}
    refreshable = {**token, "refreshUrl": token["tokenUrl"]}
    flows = {
        "oauth2": {"clientCredentials": token},
        "oauth2Code": {
            "authorizationCode": {**refreshable, "authorizationUrl": f"{base}/authorize/", "pkceRequired": True}
        },
        "oauth2Device": {"deviceCode": {**refreshable, "deviceAuthorizationUrl": f"{base}/device-authorization/"}},
    }
    metadata = f"{settings.PUBLIC_URL}/.well-known/oauth-authorization-server"
    return {
        name: {"oauth2SecurityScheme": {"flows": flow, "oauth2MetadataUrl": metadata}} for name, flow in flows.items()
    }
