import os
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from hall_console.launch.environment import SECRETS
from hall_platform.embedded.backups import back_up
from hall_platform.embedded.datadir import DataDir


class Command(BaseCommand):
    help = "Writes the embedded database, the files and the keys to one file. Agenthall may be running."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="the zip file to create")

    def handle(self, *, file: Path, **options: Any) -> None:
        data = DataDir.current()
        data.adopt_environment()
        if os.environ.get("DATABASE_URL"):
            raise CommandError("DATABASE_URL names an outside database: back that up with its own tools.")
        if not data.postgres.exists():
            raise CommandError(f"There is no database in {data.path}: name the right folder with --data-dir.")
        if missing := [name for name in SECRETS if not os.environ.get(name)]:
            raise CommandError(f"A backup is no use without its keys: set {' and '.join(missing)} as for `up`.")
        data.create()
        back_up(data, file, {name: os.environ[name] for name in SECRETS})
        self.stdout.write(f"Wrote {file}. It holds the keys and first passwords, so keep it private.")
