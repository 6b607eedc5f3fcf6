import sys
import time
from typing import Any

import psycopg
from django.conf import settings
from django.core.management import BaseCommand, CommandParser, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from redis import RedisError

from hall_agents.catalog.installed import BrokenAgent, installed_agents, load_agents
from hall_agents.catalog.listener import is_listening
from hall_agents.catalog.upkeep import publish_at_start
from hall_console.launch import cast
from hall_console.launch.welcome import welcome
from hall_platform.embedded.datadir import DataDir
from hall_tasks.broker import redis_client
from hall_tasks.readiness import workers_alive


class Command(BaseCommand):
    help = "The part of `up` that needs the database: migrates, makes the first accounts and publishes agents."
    requires_system_checks = ()  # the web process runs them

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("sources", nargs="*")
        parser.add_argument("--demo", action="store_true")

    def handle(self, *args: Any, sources: list[str], demo: bool, **options: Any) -> None:
        data = DataDir(settings.DATA_DIR)
        try:
            installed_agents()
            wanted = [(cast.DEFAULT.slug, agent.name) for source in sources for agent in load_agents(source)]
        except BrokenAgent as error:
            sys.exit(str(error))
        demo_teams = cast.DEMO if demo else []
        wanted += [(team.slug, name) for team in demo_teams for name in cast.DEMO_AGENTS]

        _require_services()
        self._migrate()
        cast.seed([cast.DEFAULT, *demo_teams])
        data.migrated.touch()  # `up` starts the roles, which publishing needs, and then takes this away

        while data.migrated.exists() or not (is_listening() and workers_alive()):
            time.sleep(0.1)
        refused = publish_at_start(wanted)
        greeting = welcome([pair for pair in wanted if pair not in refused])
        data.starting.unlink(missing_ok=True)
        self.stdout.write(greeting)
        for (slug, name), why in refused.items():
            self.stderr.write(f"{slug}/{name} takes no new tasks. {why}")

    def _migrate(self) -> None:
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            print("Setting up the tables", flush=True)
            call_command("migrate", verbosity=0, interactive=False)


def _require_services() -> None:
    """The connection pool would report only a timeout, and the workers would wait for Redis for ever."""
    try:
        psycopg.connect(**connection.get_connection_params()).close()
        redis_client().ping()
    except (psycopg.OperationalError, RedisError) as error:
        variable = "REDIS_URL" if isinstance(error, RedisError) else "DATABASE_URL"
        sys.exit(f"Cannot use {variable} ({str(error).splitlines()[0]}): mend it, or unset it for an embedded server.")
