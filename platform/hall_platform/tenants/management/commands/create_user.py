import secrets
from argparse import ArgumentParser
from typing import Any

from hall_platform.commands import SetUpCommand
from hall_platform.people.actions import create_user


class Command(SetUpCommand):
    help = "Creates an account, and prints its first password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--email", default="")
        parser.add_argument("--operator", action="store_true", help="may use the admin, in every tenant")

    def handle(self, username: str, email: str, operator: bool, **options: Any) -> str:
        password = secrets.token_urlsafe(18)
        create_user(None, username, email=email, password=password, operator=operator)
        return password
