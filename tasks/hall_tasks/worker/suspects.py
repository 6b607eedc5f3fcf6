"""Runs tasks that keep losing their workers in a process apart, in ever smaller groups, until one crashes alone."""

import signal
import subprocess
import sys
import threading
from collections.abc import Collection

from celery import current_app
from django_scopes import scopes_disabled

from hall_agents.catalog.installed import installed_agents
from hall_tasks.worker.claims import BATCH, SUSPECT_LOSSES, queued_suspects
from hall_tasks.worker.runner import Runner

_MAX_PROCESSES = 4
_SHRINK_PER_LOSS = 16


class Quarantine:
    """A worker's processes for suspects."""

    def __init__(self, queues: Collection[str]) -> None:
        self._command = [
            sys.executable,
            "-P",
            "-m",
            "django",
            "worker",
            "--suspects",
            *(f"--queue={q}" for q in queues),
        ]
        self._processes: list[subprocess.Popen[bytes]] = []

    def open_one(self) -> None:
        self._processes = [process for process in self._processes if process.poll() is None]
        if len(self._processes) < _MAX_PROCESSES:
            self._processes.append(subprocess.Popen(self._command))

    def stop(self) -> None:
        for process in self._processes:
            process.terminate()

    def wait(self) -> None:
        for process in self._processes:
            process.wait()


def run_suspects(queues: Collection[str]) -> None:
    """Runs one group of suspects after another, until none is left."""
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    installed_agents()
    current_app.set_default()  # as in a worker, a skill's own Celery application serves all threads
    runner = Runner(queues)
    while not stopping.is_set() and (found := _first_suspect(queues)):
        agent_id, losses = found
        runner.claim([agent_id], (losses, losses), max(1, BATCH // _SHRINK_PER_LOSS ** (losses - SUSPECT_LOSSES)))
        if runner.is_idle:  # another process took them, or a cap holds them back
            break
        while not runner.is_idle and not stopping.wait(0.05):
            pass
    runner.stop()


def _first_suspect(queues: Collection[str]) -> tuple[int, int] | None:
    with scopes_disabled():
        suspects = queued_suspects().filter(agent__queue__in=queues)
        return suspects.order_by("losses").values_list("agent_id", "losses").first()
