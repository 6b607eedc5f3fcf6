from argparse import ArgumentParser
from typing import Any

from django_scopes import scope

from hall_platform.commands import SetUpCommand, named_tenant, named_user
from hall_platform.tenants.members import add_member, create_group, set_group_members
from hall_platform.tenants.models import ApproverGroup, Role


class Command(SetUpCommand):
    help = "Gives an existing account a role in a tenant."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("tenant")
        parser.add_argument("username")
        parser.add_argument("role", choices=Role.values)
        parser.add_argument("--group", action="append", default=[], help="an approver group to join; repeatable")

    def handle(self, tenant: str, username: str, role: str, group: list[str], **options: Any) -> None:
        member = add_member(None, named_tenant(tenant), named_user(username), role)
        with scope(tenant=member.tenant):
            for name in group:
                found = ApproverGroup.objects.filter(name=name).first() or create_group(None, member.tenant, name)
                set_group_members(None, found, [*found.members.all(), member])
