from argparse import ArgumentParser
from typing import Any

from hall_console.api.models import Reach
from hall_console.api.tokens import issue_token
from hall_platform.commands import SetUpCommand, named_user


class Command(SetUpCommand):
    help = "Prints a new personal token, with which a program uses the management API as that person."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--name", default="Command line", help="what it is for")
        parser.add_argument("--reach", choices=Reach.values, default=Reach.MANAGE.value, help="default: manage")
        parser.add_argument("--days", type=int, default=30, help="how long it works; default: 30")

    def handle(self, username: str, name: str, reach: str, days: int, **options: Any) -> str:
        return issue_token(None, named_user(username), name, reach, days)
