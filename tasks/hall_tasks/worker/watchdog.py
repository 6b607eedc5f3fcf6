"""Names a skill that blocks the event loop, and ends a worker whose loop does not come back."""

import asyncio
import logging
import os
import threading
import time
from collections.abc import Callable
from typing import NoReturn

_FATAL_SECONDS = 60

logger = logging.getLogger(__name__)


class Watchdog:
    def __init__(self, loop: asyncio.AbstractEventLoop, describe_culprit: Callable[[], str]) -> None:
        self._loop = loop
        self._describe_culprit = describe_culprit

    def watch(self) -> NoReturn:
        while True:
            time.sleep(0.5)
            answered = threading.Event()
            self._loop.call_soon_threadsafe(answered.set)
            # Counted in waits, not by the clock, so that a process that was frozen whole is not blamed.
            for second in range(1, _FATAL_SECONDS + 1):
                if answered.wait(1):
                    break
                if second == 1:
                    logger.warning(
                        "The event loop is blocked by %s. Move blocking work into ctx.step, which gives it a thread.",
                        self._describe_culprit(),
                    )
            else:
                logger.critical("The event loop has been blocked for a minute by %s", self._describe_culprit())
                os._exit(1)
