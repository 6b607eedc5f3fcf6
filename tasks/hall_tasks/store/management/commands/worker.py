import argparse
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from hall_agents.catalog.installed import BrokenAgent
from hall_tasks.telemetry.leaving import leave
from hall_tasks.worker.process import run_worker
from hall_tasks.worker.suspects import run_suspects


class Command(BaseCommand):
    help = "Runs skills. SIGTERM lets running steps finish, then hands the tasks to other workers."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--queue", action="append", help="Run this queue's agents (default: `default`).")
        parser.add_argument("--suspects", action="store_true", help=argparse.SUPPRESS)

    def handle(self, *args: Any, queue: list[str] | None, suspects: bool, **options: Any) -> None:
        try:
            (run_suspects if suspects else run_worker)(queue or ["default"])
        except BrokenAgent as error:
            raise CommandError(error) from error
        # A step's thread cannot be stopped, and a normal exit would wait for it past the grace period.
        leave()
