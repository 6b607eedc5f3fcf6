"""What the set-up commands share. They act as the platform itself, and print only what a script would capture."""

from argparse import ArgumentParser
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError
from django.db import transaction
from django_scopes import scope

from hall_platform.callers.actions import create_caller
from hall_platform.callers.models import Caller, CallerKind
from hall_platform.people.models import User
from hall_platform.tenants.models import Tenant


class SetUpCommand(BaseCommand):
    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            with transaction.atomic():
                return super().execute(*args, **options)
        except ValidationError as error:
            faults = error.message_dict if hasattr(error, "error_dict") else {"__all__": error.messages}
            lines = [f"{field}: {' '.join(texts)}".removeprefix("__all__: ") for field, texts in faults.items()]
            raise CommandError("\n".join(lines)) from None


def named_tenant(slug: str) -> Tenant:
    if tenant := Tenant.objects.filter(slug=slug).first():
        return tenant
    raise CommandError(f"There is no tenant {slug}.")


def named_user(username: str) -> User:
    if user := User.objects.filter(username__iexact=username).first():
        return user
    raise CommandError(f"There is no user {username}. Make one with create_user.")


class CredentialCommand(SetUpCommand):
    """Makes the caller too, if it is new."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("tenant")
        parser.add_argument("caller")
        parser.add_argument("--agent", action="append", default=[], help="grant a new caller this agent; repeatable")
        parser.add_argument("--all-agents", action="store_true", help="grant a new caller every agent")
        parser.add_argument("--scope", action="append", default=[], help="give a new caller this scope; repeatable")

    def caller(self, options: dict[str, Any]) -> Caller:
        tenant, name = named_tenant(options["tenant"]), options["caller"]
        grants = {"all_agents": options["all_agents"], "agents": options["agent"], "scopes": options["scope"]}
        with scope(tenant=tenant):
            caller = Caller.objects.filter(name=name, kind=CallerKind.APPLICATION).first()
        if caller and any(getattr(caller, field) != value for field, value in grants.items() if value):
            raise CommandError(f"{name} exists with other grants. Leave the options out, or change it in the console.")
        if not (caller or grants["all_agents"] or grants["agents"]):
            raise CommandError(f"{name} is a new caller. Say what it may call with --agent or --all-agents.")
        return caller or create_caller(None, tenant, name, **grants)
