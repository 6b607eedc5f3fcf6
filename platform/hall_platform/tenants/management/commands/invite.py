from argparse import ArgumentParser
from typing import Any

from hall_platform.commands import SetUpCommand, named_tenant
from hall_platform.tenants.invitations import invite
from hall_platform.tenants.models import Role


class Command(SetUpCommand):
    help = "Emails an invitation to a tenant, and prints its link."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("tenant")
        parser.add_argument("email")
        parser.add_argument("role", choices=Role.values)

    def handle(self, tenant: str, email: str, role: str, **options: Any) -> str:
        return invite(None, named_tenant(tenant), email, role)[1]
