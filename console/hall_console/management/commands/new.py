import importlib.util
import keyword
import re
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from hall_agents.catalog.installed import installed_agents
from hall_platform.tenants.models import SLUG_PATTERN

AGENT = '''\
from agenthall import Agent, Context

agent = Agent("{name}", description="Sends announcements, once a person has approved them.")


def send(text: str) -> str:
    """Put your own side effect here."""
    return f"Sent: {{text}}"


@agent.skill(examples=["Lunch is at noon"])
async def announce(ctx: Context) -> str:
    """Send an announcement."""
    if "everyone" in ctx.text.lower():
        # The task waits, through restarts, until someone decides in the inbox.
        await ctx.approve("Send this to everyone", details={{"text": ctx.text}})
    # A skill runs again from its top after a wait or a crash. A step is recorded, so it is not repeated.
    return await ctx.step("send", send, ctx.text)
'''

TEST = """\
from agenthall.testing import start

from {module} import agent


def test_a_small_announcement_goes_out_at_once():
    assert start(agent, "Lunch is at noon").result == "Sent: Lunch is at noon"


def test_one_to_everyone_waits_for_approval():
    task = start(agent, "Everyone: go home early")
    assert task.steps == []
    assert task.approve().result == "Sent: Everyone: go home early"
"""


class Command(BaseCommand):
    help = "Writes an agent and its test into the current folder."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("name", help="becomes part of the agent's address, such as help-desk")

    def handle(self, *, name: str, **options: Any) -> None:
        name = name.removesuffix(".py")
        module = name.replace("-", "_")
        if not re.fullmatch(SLUG_PATTERN, name) or not module.isidentifier():
            raise CommandError("Start the name with a letter, and use lower-case letters, digits, - and _.")
        agent, test = Path(f"{module}.py"), Path(f"test_{module}.py")
        if existing := next((path for path in (agent, test) if path.exists()), None):
            raise CommandError(f"{existing} exists already: choose another name.")
        if keyword.iskeyword(module) or importlib.util.find_spec(module) or name in installed_agents():
            raise CommandError(f"Python, a library or an installed agent uses the name {name}: try {name}-agent.")
        agent.write_text(AGENT.format(name=name))
        test.write_text(TEST.format(module=module))
        self.stdout.write(f"Wrote {agent} and {test}.\n\n  pytest {test}\n  agenthall up --reload {agent}")
