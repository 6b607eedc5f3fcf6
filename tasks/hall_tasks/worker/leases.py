"""Keeps a worker's leases from a thread, so that a skill that blocks the loop costs its neighbours nothing."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from typing import NoReturn

from django.conf import settings

from agenthall.values import to_json
from hall_platform.database import is_outage, own_connection
from hall_tasks.store import sql
from hall_tasks.store.rows import TaskRow

# Also how a running skill learns of a cancel, with or without Redis.
_CHECK_SECONDS = 0.4

logger = logging.getLogger(__name__)


class Leases:
    def __init__(self, on_lost: Callable[[TaskRow], object]) -> None:
        self.by_tenant: Counter[int] = Counter()
        self._held: dict[tuple[str, int], TaskRow] = {}
        self._on_lost = on_lost
        self._lock = threading.Lock()

    @property
    def count(self) -> int:
        return len(self._held)

    def hold(self, tasks: list[TaskRow]) -> None:
        with self._lock:
            for task in tasks:
                self._held[task.id, task.attempt] = task
                self.by_tenant[task.tenant_id] += 1

    def release(self, tasks: list[TaskRow]) -> None:
        with self._lock:
            for task in tasks:
                del self._held[task.id, task.attempt]
                self.by_tenant[task.tenant_id] -= 1

    def keep(self) -> NoReturn:
        while True:
            time.sleep(_CHECK_SECONDS)
            with self._lock:
                tasks = list(self._held.values())
            try:
                if tasks:
                    self._renew(tasks)
            except Exception as error:
                if not is_outage(error):
                    logger.exception("Leases could not be renewed")

    def _renew(self, tasks: list[TaskRow]) -> None:
        attempts = {task.id: task.attempt for task in tasks}  # the newest, if a task came back to this worker
        with own_connection():
            kept = {row[0] for row in sql.run(sql.RENEW_LEASES, held=to_json(attempts), lease=settings.LEASE_SECONDS)}
        for task in tasks:
            if task.id not in kept or task.attempt != attempts[task.id]:
                self._on_lost(task)
