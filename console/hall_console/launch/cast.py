"""The tenants, people and keys that `up` makes. What exists already is left as it is."""

import secrets
from dataclasses import dataclass, field

from django.conf import settings
from django.db import transaction

from hall_platform.callers.actions import create_caller
from hall_platform.callers.keys import issue_key
from hall_platform.embedded.datadir import DataDir, read_json, write_json
from hall_platform.people.actions import create_user
from hall_platform.people.models import User
from hall_platform.tenants.actions import create_tenant
from hall_platform.tenants.members import add_member, create_group
from hall_platform.tenants.models import Role, Tenant

OPERATOR = "admin"


@dataclass
class Team:
    slug: str
    people: dict[str, Role]
    callers: list[str]
    groups: dict[str, list[str]] = field(default_factory=dict)


DEFAULT = Team("default", {OPERATOR: Role.OWNER}, ["app"])
DEMO = [
    Team(
        "acme",
        {"acme-owner": Role.OWNER, "finance-1": Role.APPROVER, "finance-2": Role.APPROVER, "employee": Role.VIEWER},
        ["app", "other-app"],
        {"finance": ["finance-1", "finance-2"]},
    ),
    Team("globex", {"globex-owner": Role.OWNER}, ["app"]),
]
DEMO_AGENTS = ["probe", "expenses", "contracts"]


@transaction.atomic
def seed(teams: list[Team]) -> None:
    path = DataDir(settings.DATA_DIR).credentials
    stored = read_json(path)
    users, keys = stored.get("users", {}), stored.get("api_keys", {})
    for team in teams:
        if not Tenant.objects.filter(slug=team.slug).exists():
            tenant = create_tenant(None, team.slug, team.slug.title())
            users |= _add_people(tenant, team)
            keys |= _add_callers(tenant, team)
    # Before the commit: a crash between the two must not leave accounts whose passwords nobody has.
    write_json(path, {"url": settings.PUBLIC_URL, "users": users, "api_keys": keys})


def _add_people(tenant: Tenant, team: Team) -> dict[str, str]:
    # Whoever has one of these names already is a stranger, and gets no place in the tenant.
    taken = set(User.objects.filter(username__in=team.people).values_list("username", flat=True))
    passwords = {name: secrets.token_hex(12) for name in team.people if name not in taken}
    members = {}
    for name, password in passwords.items():
        # Mail to a reserved domain reaches nobody, but shows on the console what the demo would send.
        email = "" if name == OPERATOR else f"{name}@demo.invalid"
        user = create_user(None, name, email=email, password=password, operator=name == OPERATOR)
        members[name] = add_member(None, tenant, user, team.people[name])
    for group, names in team.groups.items():
        create_group(None, tenant, group, [members[name] for name in names if name in members])
    return passwords


def _add_callers(tenant: Tenant, team: Team) -> dict[str, str]:
    callers = [create_caller(None, tenant, name, all_agents=True) for name in team.callers]
    return {f"{tenant.slug}/{caller.name}": issue_key(None, caller) for caller in callers}
