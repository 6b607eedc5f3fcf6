from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from hall_platform.commands import SetUpCommand, named_tenant
from hall_platform.tenants.exporting import export_tenant


class Command(SetUpCommand):
    help = "Writes a tenant's rows and files, without its secrets, to a new ZIP archive."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("tenant")
        parser.add_argument("archive", type=Path)

    def handle(self, tenant: str, archive: Path, **options: Any) -> None:
        found = named_tenant(tenant)
        try:
            with archive.open("xb") as destination:
                export_tenant(None, found, destination)
        except OSError as error:
            raise CommandError(f"Could not write {archive}: {error.strerror}.") from None
