import os
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from hall_console.launch.environment import generate_secrets, locate, share_environment
from hall_console.launch.roles import HEAVY_ROLES, agenthall
from hall_console.launch.supervisor import Supervisor
from hall_platform.embedded.child import Child
from hall_platform.embedded.datadir import DataDir
from hall_platform.embedded.servers import Postgres, Valkey


class Command(BaseCommand):
    help = "Starts the database, the broker and every Agenthall process, and keeps them running until Ctrl-C."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("sources", nargs="*", metavar="FILE.py|MODULE", help="agents to publish in `default`")
        parser.add_argument("--demo", action="store_true", help="add the tenants acme and globex, with demo agents")
        port = os.environ.get("AGENTHALL_PORT", "8000")
        parser.add_argument("--port", type=int, default=port, help="for HTTP; gRPC takes the next (default: 8000)")
        parser.add_argument("--data-dir", help="where everything is kept; every command takes it (default: .agenthall)")
        parser.add_argument("--server", choices=["uvicorn", "daphne"], default="uvicorn")

    def handle(self, *args: Any, sources: list[str], demo: bool, port: int, server: str, **options: Any) -> None:
        data = DataDir.current()
        data.create()
        with suppress(KeyboardInterrupt), data.held(), Supervisor(data) as supervisor:
            _require_free(port, "HTTP")
            _require_free(int(os.environ.get("AGENTHALL_GRPC_PORT", port + 1)), "gRPC, on --port + 1")
            generate_secrets(data)
            share_environment(data, port, sources)
            data.migrated.unlink(missing_ok=True)
            data.starting.touch()
            prepare = Child("prepare", agenthall("prepare", *map(locate, sources), *["--demo"] * demo))
            try:
                _start_servers(supervisor)
                supervisor.start(prepare)
                _await(prepare, data.migrated.exists, supervisor)
                print("Starting Agenthall", flush=True)
                supervisor.add_role(Child("web", agenthall("web", "--server", server)))
                for role in ("worker", "background", *HEAVY_ROLES):
                    supervisor.add_role(Child(role, agenthall(role)))
                _await(prepare, lambda: prepare.exit_code == 0, supervisor)
                while True:
                    time.sleep(0.25)
                    supervisor.revive()
            finally:
                prepare.kill()
                data.environment.unlink()
                data.starting.unlink(missing_ok=True)


def _require_free(port: int, use: str) -> None:
    try:
        socket.create_server((os.environ.get("AGENTHALL_HOST", "127.0.0.1"), port)).close()
    except (OSError, OverflowError) as error:
        cause = os.strerror(error.errno).lower() if isinstance(error, OSError) and error.errno else "not a port"
        raise CommandError(f"Cannot use port {port} for {use} ({cause}): choose another with --port.") from None


def _start_servers(supervisor: Supervisor) -> None:
    if not os.environ.get("REDIS_URL"):
        supervisor.add_server(Valkey(supervisor.data))
    if not os.environ.get("DATABASE_URL"):
        print("Starting the database" if supervisor.data.postgres.exists() else "Creating the database", flush=True)
        supervisor.add_server(Postgres(supervisor.data))


def _await(prepare: Child, done: Callable[[], bool], supervisor: Supervisor) -> None:
    """A process that ends during the start would only end again, so it stops the start. It has said why."""
    while not done():
        if prepare.exit_code:
            raise SystemExit(1)
        for child in supervisor.servers + supervisor.roles:
            if not child.running:
                raise CommandError(f"The {child.name} process ended while starting. {child.last_words()}")
        time.sleep(0.05)
