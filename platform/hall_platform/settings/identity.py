"""How people and callers prove who they are, and what the platform may contact."""

import os
from ipaddress import IPv4Network, IPv6Network, ip_network

from django.core.exceptions import ImproperlyConfigured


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
