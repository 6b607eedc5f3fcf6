"""Sessions with hashed keys and encrypted contents, which hold a TOTP secret while it is being set up."""

from typing import Any

from cryptography.fernet import InvalidToken
from django.contrib.sessions.backends import db

from hall_platform.encryption import decrypt, encrypt
from hall_platform.people.models import Session


class SessionStore(db.SessionStore):
    @classmethod
    def get_model_class(cls) -> type[Session]:
        return Session

    def encode(self, session_dict: dict[str, Any]) -> str:
        return encrypt(super().encode(session_dict))

    def decode(self, session_data: bytes | str) -> dict[str, Any]:
        try:
            return super().decode(decrypt(str(session_data)))
        except InvalidToken:  # its key has been retired
            return {}
