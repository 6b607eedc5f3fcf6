"""How people and callers prove who they are, and what the platform may contact."""

import os
from ipaddress import IPv4Network, IPv6Network, ip_network

from django.core.exceptions import ImproperlyConfigured

from hall_platform.settings.web import PUBLIC_URL


def _listed(variable: str) -> list[str]:
    return os.environ.get(variable, "").replace(",", " ").split()


def _networks(variable: str) -> list[IPv4Network | IPv6Network]:
    try:
        return [ip_network(entry, strict=False) for entry in _listed(variable)]
    except ValueError as error:
        raise ImproperlyConfigured(f"{variable} takes networks such as 10.0.0.0/8: {error}") from None


ENCRYPTION_KEYS = _listed("AGENTHALL_ENCRYPTION_KEYS")
OUTBOUND_ALLOW = _networks("AGENTHALL_OUTBOUND_ALLOW")
TRUSTED_PROXIES = _networks("AGENTHALL_TRUSTED_PROXIES")

AUTH_USER_MODEL = "people.User"

IDENTITY_APPS = [
    "hall_platform.people",
    "hall_platform.tenants",
    "hall_platform.callers",
    "hall_platform.audit",
    "hall_platform.secrets",
    "hall_platform.quotas",
    "hall_platform.oauth",
    "oauth2_provider",
]
IDENTITY_MIDDLEWARE: list[str] = []
EMAIL_BACKEND = "django.core.mail.backends.console.EmailBackend"

PASSWORD_HASHERS = [
    "django.contrib.auth.hashers.PBKDF2PasswordHasher",
    "hall_platform.oauth.hashing.ClientSecretHasher",
]

OAUTH2_PROVIDER_APPLICATION_MODEL = "oauth2_provider.Application"
OAUTH2_PROVIDER = {
    "OAUTH2_VALIDATOR_CLASS": "hall_platform.oauth.server.TenantValidator",
    "SCOPES_BACKEND_CLASS": "hall_platform.oauth.server.CallerScopes",
    "CLIENT_SECRET_HASHER": "client_secret",
    "ACCESS_TOKEN_GENERATOR": "hall_platform.oauth.hashing.new_token",
    "ACCESS_TOKEN_EXPIRE_SECONDS": 3600,
    "REFRESH_TOKEN_EXPIRE_SECONDS": 30 * 24 * 3600,
    "REFRESH_TOKEN_REUSE_PROTECTION": True,
    "OIDC_ISS_ENDPOINT": PUBLIC_URL,
    "ALLOW_LOCALHOST_LOOPBACK": True,
    "OAUTH_DEVICE_VERIFICATION_URI": f"{PUBLIC_URL}/oauth/device/",
    "OAUTH_DEVICE_VERIFICATION_URI_COMPLETE": f"{PUBLIC_URL}/oauth/device/?user_code={{user_code}}",
    "OAUTH_PRE_TOKEN_VALIDATION": [],
    "COMPLIANT_BCP_RFC9700_IMPLICIT_GRANT": True,
    "COMPLIANT_BCP_RFC9700_PASSWORD_GRANT": True,
    "COMPLIANT_BCP_RFC9700_PKCE_METHOD": True,
    "COMPLIANT_BCP_RFC9700_ACCESS_TOKEN_TRANSPORT": True,
    "COMPLIANT_BCP_RFC9700_AUTHZ_RESPONSE_ISS": True,
    "COMPLIANT_BCP_RFC9700_TOKEN_STORAGE": True,
}
# Native tools need http redirects (RFC 8252). `register_client` allows them only to loopback addresses.
SILENCED_SYSTEM_CHECKS = ["oauth2_provider.W008"]
