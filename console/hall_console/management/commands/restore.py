from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandParser

from hall_platform.embedded.backups import restore
from hall_platform.embedded.datadir import DataDir


class Command(BaseCommand):
    help = "Fills an empty data folder (--data-dir) from a backup."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="a file that `agenthall backup` wrote")

    def handle(self, *, file: Path, **options: Any) -> None:
        data = DataDir.current()
        restore(file, data)
        self.stdout.write(f"Restored into {data.path}. Start `agenthall up` on it with the same agents as before.")
