from typing import Any

from cryptography.fernet import InvalidToken
from django.core.management.base import BaseCommand, CommandError

from hall_platform.secrets.rotation import reencrypt_everything


class Command(BaseCommand):
    help = "Re-encrypts every stored secret with the first of AGENTHALL_ENCRYPTION_KEYS."

    def handle(self, **options: Any) -> None:
        try:
            count = reencrypt_everything()
        except InvalidToken:
            raise CommandError(
                "A value was encrypted with a key that is not in AGENTHALL_ENCRYPTION_KEYS. Put it back, and run again."
            ) from None
        self.stdout.write(f"Re-encrypted {count} rows. Only the first key is needed now.")
