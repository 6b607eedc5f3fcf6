import json
from argparse import ArgumentParser
from typing import Any

from hall_platform.commands import CredentialCommand
from hall_platform.oauth.actions import register_client
from hall_platform.oauth.models import Flow


class Command(CredentialCommand):
    help = "Prints the id and secret of a new OAuth2 client for a caller, as JSON."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--flow", choices=Flow.values, default=Flow.CLIENT_CREDENTIALS.value)
        parser.add_argument("--redirect-uri", action="append", default=[])
        parser.add_argument("--public", action="store_true", help="it runs on people's machines, so has no secret")

    def handle(self, flow: str, redirect_uri: list[str], public: bool, **options: Any) -> str:
        client, secret = register_client(None, self.caller(options), flow, redirect_uris=redirect_uri, public=public)
        return json.dumps({"client_id": client.client_id, "client_secret": secret})
