"""Secrets that we only ever compare. They are long and random, so a fast hash protects them as well as a slow one."""

import hashlib
import secrets
from typing import Any

from django.db import models


def new_secret(prefix: str) -> str:
    """The prefix lets secret scanners, and people, tell what they have found."""
    return f"{prefix}_{secrets.token_urlsafe(32)}"


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="backslashreplace")).hexdigest()


class _Stored(str):
    """A digest that came from the database. One that a client sends is hashed again, and matches nothing."""


class DigestField(models.CharField[str, str]):
    """Takes a secret, in a save or a look-up, and gives the database its digest."""

    def get_prep_value(self, value: Any) -> Any:
        return value if value is None or isinstance(value, _Stored) else digest_of(value)

    def from_db_value(self, value: str, *_: object) -> str:
        return _Stored(value)
