from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError
from django.db import transaction

from hall_agents.catalog.publishing import publish_version
from hall_console.applying import MAX_FILE_BYTES, Mistakes, draft_entries, read_entries
from hall_platform.commands import named_tenant


class Command(BaseCommand):
    help = "Creates or changes the agents that a YAML file defines, and publishes them through the gate."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--tenant", default="default")
        parser.add_argument("--check", action="store_true", help="only look for mistakes, and change nothing")

    def handle(self, *, file: Path, tenant: str, check: bool, **options: Any) -> None:
        try:
            with file.open("rb") as stream:
                entries = read_entries(stream.read(MAX_FILE_BYTES + 1))
            with transaction.atomic():
                versions = list(draft_entries(None, named_tenant(tenant), entries))
                transaction.set_rollback(check)
        except Mistakes as found:
            lines = [f"{file}:{each.place[0]}:{each.place[1]}: {each.problem}" for each in found.mistakes]
            raise CommandError("\n".join(["Nothing was changed.", *lines])) from None
        for version in versions:
            if version.agent.published_id == version.pk and not version.agent.halted:
                self.stdout.write(f"{version} is unchanged.")
            elif check:
                self.stdout.write(f"{version} would be put through the gate.")
            else:
                try:
                    publish_version(None, version)
                except ValidationError as error:
                    raise CommandError(" ".join(error.messages)) from None
                self.stdout.write(f"{version} is published at /a2a/{tenant}/{version.agent.slug}")
