from typing import Any

from django.core.management import CommandParser

from hall_console.launch.roles import ASYNC_ROLES
from hall_console.launch.serving import AsyncRoleCommand


class Command(AsyncRoleCommand):
    help = f"Runs several roles in one process, to save memory; by default {', '.join(ASYNC_ROLES)}."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--role", action="append", choices=list(ASYNC_ROLES))

    def handle(self, *args: Any, **options: Any) -> None:
        self.roles = options["role"] or list(ASYNC_ROLES)
        super().handle()
