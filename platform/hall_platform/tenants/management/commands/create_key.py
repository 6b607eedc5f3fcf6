from argparse import ArgumentParser
from datetime import timedelta
from typing import Any

from django.utils import timezone

from hall_platform.callers.keys import issue_key
from hall_platform.commands import CredentialCommand


class Command(CredentialCommand):
    help = "Prints a new API key for a caller."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--days", type=int, help="how long it works; without this, until it is revoked")

    def handle(self, days: int | None, **options: Any) -> str:
        expires_at = None if days is None else timezone.now() + timedelta(days=days)
        return issue_key(None, self.caller(options), expires_at=expires_at)
