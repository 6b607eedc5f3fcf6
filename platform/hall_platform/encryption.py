"""Encryption at rest. The first key encrypts and every key decrypts, so keys can be rotated while serving."""

from functools import cache
from typing import Any

from cryptography.fernet import Fernet, MultiFernet
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import models


@cache
def _cipher(keys: tuple[str, ...]) -> MultiFernet:
    try:
        return MultiFernet([Fernet(key) for key in keys])
    except ValueError:
        raise ImproperlyConfigured(
            "AGENTHALL_ENCRYPTION_KEYS must hold Fernet keys (32 bytes in URL-safe base64), separated by commas."
        ) from None


def encrypt(text: str) -> str:
    return _cipher(tuple(settings.ENCRYPTION_KEYS)).encrypt(text.encode()).decode()


def decrypt(token: str) -> str:
    return _cipher(tuple(settings.ENCRYPTION_KEYS)).decrypt(token).decode()


class EncryptedTextField(models.TextField[str, str]):
    """Text to Python and ciphertext to the database, so it cannot be searched. Empty text is stored as it is."""

    def get_prep_value(self, value: Any) -> Any:
        return encrypt(value) if value else value

    def from_db_value(self, value: str | None, *_: object) -> str | None:
        return decrypt(value) if value else value
