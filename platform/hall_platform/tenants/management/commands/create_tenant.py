from argparse import ArgumentParser
from typing import Any

from hall_platform.commands import SetUpCommand, named_user
from hall_platform.tenants.actions import create_tenant


class Command(SetUpCommand):
    help = "Creates a tenant."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--name", default="")
        parser.add_argument("--owner", metavar="USERNAME")

    def handle(self, slug: str, name: str, owner: str | None, **options: Any) -> None:
        create_tenant(None, slug, name, owner=named_user(owner) if owner else None)
