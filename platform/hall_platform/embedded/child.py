"""A child process that can be started again, and that does not outlive us."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

# Linux signals a tethered child when the thread that started it ends, so one lasting thread starts them all.
_starter = ThreadPoolExecutor(1, thread_name_prefix="starter")


@dataclass(eq=False)
class Child:
    name: str
    command: Sequence[str]
    environment: Mapping[str, str] | None = None
    folder: Path | None = None
    log: Path | None = None
    user: tuple[int, int] = (os.geteuid(), os.getegid())
    stop_signal: signal.Signals = signal.SIGTERM
    orphan_signal: signal.Signals = signal.SIGKILL
    process: subprocess.Popen[bytes] | None = field(default=None, init=False)

    def start(self) -> None:
        tether = [sys.executable, "-I", "-S", str(Path(__file__).with_name("tether.py"))]
        with ExitStack() as stack:
            log = stack.enter_context(self.log.open("ab")) if self.log else None
            self.process = _starter.submit(
                lambda: subprocess.Popen(
                    [*tether, *map(str, (os.getpid(), self.orphan_signal.value, *self.user)), *self.command],
                    env=self.environment,
                    cwd=self.folder,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,  # Ctrl-C reaches the parent alone, which stops its children in order
                )
            ).result()

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    @property
    def exit_code(self) -> int | None:
        return self.process.poll() if self.process else None

    def is_ready(self) -> bool:
        return self.running

    def send(self, number: signal.Signals) -> None:
        if self.process:
            self.process.send_signal(number)

    def wait(self, seconds: float | None = None) -> None:
        if self.process:
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(seconds)

    def kill(self) -> None:
        """Ends the process at once, with whatever it started."""
        if self.process:
            kill_group(self.process.pid)
            self.process.wait()
            self.process = None

    def stop(self, seconds: float = 60) -> None:
        self.send(self.stop_signal)
        self.wait(seconds)
        self.kill()

    def last_words(self) -> str:
        return " ".join(self.log.read_text(errors="replace").splitlines()[-3:]) if self.log else ""


def kill_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)
