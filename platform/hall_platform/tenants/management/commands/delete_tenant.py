from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from hall_platform.commands import named_tenant
from hall_platform.tenants.deleting import delete_tenant


class Command(BaseCommand):
    help = "Deletes a tenant with all its rows and files, for good."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("tenant")
        parser.add_argument("--yes", action="store_true")

    def handle(self, tenant: str, yes: bool, **options: Any) -> None:
        found = named_tenant(tenant)
        if not yes:
            raise CommandError(f"This cannot be undone. Add --yes to delete {found}.")
        delete_tenant(None, found)
