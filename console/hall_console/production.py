"""Settings for a deployment behind a TLS proxy: `DJANGO_SETTINGS_MODULE=hall_console.production`.

They refuse to load while a variable is unsafe, so no role can start that way.
"""

import os
from collections.abc import Iterator

from cryptography.fernet import Fernet
from django.core.exceptions import ImproperlyConfigured

from hall_console import settings as base
from hall_console.settings import *  # noqa: F403

SECURE_SSL_REDIRECT = True
SECURE_REDIRECT_EXEMPT = [r"^metrics/?$"]  # scraped from each process, behind the proxy
SECURE_HSTS_SECONDS = 365 * 24 * 3600
SECURE_HSTS_INCLUDE_SUBDOMAINS = True
# Preloading binds the whole registered domain for years, which is not ours to choose.
SILENCED_SYSTEM_CHECKS = [*base.SILENCED_SYSTEM_CHECKS, "security.W021"]


def _faults() -> Iterator[str]:
    if not base.PUBLIC_URL.startswith("https://"):
        yield "Set AGENTHALL_PUBLIC_URL to the https:// address of your TLS proxy."
    if not base.TRUSTED_PROXIES:
        yield "Set AGENTHALL_TRUSTED_PROXIES to your proxy's network, or all callers will share its address and limits."
    if any(network.prefixlen == 0 for network in base.TRUSTED_PROXIES):
        yield "Narrow AGENTHALL_TRUSTED_PROXIES to your proxy's network, or any caller can claim any address."
    if any(network.prefixlen == 0 for network in base.OUTBOUND_ALLOW):
        yield "Narrow AGENTHALL_OUTBOUND_ALLOW to the private networks that tenants may reach."
    if len(base.SECRET_KEY) < 50 or len(set(base.SECRET_KEY)) < 10:
        yield "Set AGENTHALL_SECRET_KEY to 50 or more random characters: openssl rand -hex 32"
    try:
        for key in base.ENCRYPTION_KEYS or [""]:
            Fernet(key)
    except ValueError:
        yield "Set AGENTHALL_ENCRYPTION_KEYS to a Fernet key: openssl rand -base64 32 | tr '+/' '-_'"
    if "DATABASE_URL" not in os.environ:
        yield "Set DATABASE_URL to your PostgreSQL server (15 or later)."
    if "REDIS_URL" not in os.environ:
        yield "Set REDIS_URL to your Redis or Valkey server."
    if "AGENTHALL_DATA_DIR" not in os.environ:
        yield "Set AGENTHALL_DATA_DIR to a folder that every role shares and that outlives them: files are kept there."


if _found := list(_faults()):
    raise ImproperlyConfigured("\n- ".join(["These settings are not safe for production:", *_found]))
