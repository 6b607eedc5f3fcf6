"""Secrets that we only ever compare. They are long and random, so a fast hash protects them as well as a slow one."""

import hashlib
import secrets


def new_secret(prefix: str) -> str:
    """The prefix lets secret scanners, and people, tell what they have found."""
    return f"{prefix}_{secrets.token_urlsafe(32)}"


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="backslashreplace")).hexdigest()
