import asyncio
import json
import os
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

import aiohttp
import jwt
from django.core.management.base import BaseCommand, CommandError

from hall_agents.conformance import receiver
from hall_agents.conformance.formats import FORMATS
from hall_agents.conformance.lines import LINES
from hall_agents.conformance.lint import is_usable
from hall_agents.conformance.network import Network
from hall_agents.conformance.report import Level, Report
from hall_agents.conformance.samples import Sample
from hall_agents.conformance.verifier import Options, verify


class Command(BaseCommand):
    help = "Tests any A2A agent against its own card. Exits with 1 if a check fails."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("url", type=str.strip, help="The agent's address, or its card's.")
        add("--api-key", type=str.strip, default=os.environ.get("AGENTHALL_API_KEY"), help="A key that it accepts.")
        add("--token", type=str.strip, default=os.environ.get("AGENTHALL_TOKEN"), help="A token that it accepts.")
        add("--sample", action="append", default=[], metavar="TEXT", help="A message that is safe to send to it.")
        add("--jwks", metavar="FILE|URL", help="The keys that you trust to sign its card.")
        add("--binding", action="append", type=str.upper, choices=list(LINES), help="Test only this binding.")
        add("--level", type=str.lower, choices=[level.value for level in Level], help="Report only this level.")
        add("--format", type=str.lower, choices=list(FORMATS), default="text")
        add("--timeout", type=float, default=Options.timeout, metavar="SECONDS", help="The wait for each answer.")
        add("--webhook-port", type=int, default=0, help="The loopback port on which to receive its webhooks.")
        add("--webhook-url", help="An address that it can reach, and that leads to --webhook-port.")

    def handle(self, *args: Any, **options: Any) -> None:
        if not is_usable(options["url"], "HTTP"):
            raise CommandError(
                f"{options['url']!r} is not an address. Start it with https:// or http://.", returncode=2
            )
        if options["webhook_url"] and not options["webhook_port"]:
            raise CommandError("--webhook-url needs the --webhook-port that it leads to.", returncode=2)
        report = asyncio.run(_verify(options))
        self.stdout.write(FORMATS[options["format"]](report))
        if not report.passed:
            raise SystemExit(1)


async def _verify(given: dict[str, Any]) -> Report:
    async with (
        aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar()) as session,
        receiver.listen(port=given["webhook_port"], public_url=given["webhook_url"]) as webhook,
    ):
        options = Options(
            api_key=given["api_key"],
            token=given["token"],
            samples=[Sample({"parts": [{"text": text}]}) for text in given["sample"]],
            trusted_keys=await _load_keys(given["jwks"], session) if given["jwks"] else None,
            receiver=webhook,
            bindings=given["binding"] or Options.bindings,
            levels=[Level(given["level"])] if given["level"] else Options.levels,
            timeout=given["timeout"],
        )
        return await verify(given["url"], Network(session), options)


async def _load_keys(source: str, session: aiohttp.ClientSession) -> jwt.PyJWKSet:
    try:
        if is_usable(source, "HTTP"):
            async with session.get(source, raise_for_status=True) as response:
                content = await response.read()
        else:
            content = Path(source).read_bytes()
        return jwt.PyJWKSet.from_dict(dict(json.loads(content)))
    except (jwt.PyJWTError, AttributeError, TypeError):
        raise CommandError(f'{source} is not a key set, {{"keys": […]}}, with a usable key.', returncode=2) from None
    except (aiohttp.ClientError, OSError, ValueError) as error:
        raise CommandError(f"Cannot read a key set from {source}: {error}", returncode=2) from error
