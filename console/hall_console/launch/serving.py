"""What the long-running commands have in common."""

import asyncio
import os
import signal
from collections.abc import Sequence
from typing import Any

import uvloop
from django.core.management import BaseCommand, CommandError
from django.utils.module_loading import import_string

from hall_console.launch.roles import ASYNC_ROLES
from hall_platform.memory import settle_memory


def settle() -> None:
    """Call it once the code is imported."""
    if not os.environ.get("AGENTHALL_SECRET_KEY"):
        raise CommandError("Set AGENTHALL_SECRET_KEY, or give the --data-dir of an `agenthall up`.")
    settle_memory()


class AsyncRoleCommand(BaseCommand):
    """Runs roles on one event loop until SIGTERM or Ctrl-C. If one fails, the process does."""

    roles: Sequence[str]
    requires_system_checks = ()  # they would import every view

    def handle(self, *args: Any, **options: Any) -> None:
        uvloop.run(self._run())

    async def _run(self) -> None:
        runs = [import_string(ASYNC_ROLES[role]) for role in self.roles]
        settle()
        stop = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(run()) for run in runs]
            await stop.wait()
            for task in tasks:
                task.cancel()
