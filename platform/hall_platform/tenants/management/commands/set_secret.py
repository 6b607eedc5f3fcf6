import sys
from argparse import ArgumentParser
from getpass import getpass
from typing import Any

from django.core.management.base import CommandError

from hall_platform.commands import SetUpCommand, named_tenant
from hall_platform.secrets.actions import set_secret


class Command(SetUpCommand):
    help = "Stores a tenant's secret. The value comes from standard input, to keep it out of the shell's history."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("tenant")
        parser.add_argument("name")

    def handle(self, tenant: str, name: str, **options: Any) -> None:
        try:
            value = getpass("Value: ") if sys.stdin.isatty() else sys.stdin.buffer.read().decode("utf-8-sig")
        except UnicodeDecodeError:
            raise CommandError("The value is not UTF-8 text. Save it as UTF-8, or encode it in base64.") from None
        set_secret(None, named_tenant(tenant), name, value.replace("\r\n", "\n").strip())
