"""Group commit: work that arrives while a batch is in the database shares the next one. There is no timer."""

import asyncio
import contextvars
import weakref
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, TypeVar

from hall_platform.database import is_outage, own_connection, unavailable

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_MAX_ITEMS = 2000
_MAX_BYTES = 8 * 2**20


@dataclass(slots=True)
class _Line:
    waiting: deque[tuple[Any, asyncio.Future[Any], int]] = field(default_factory=deque)
    busy: bool = False


class Batcher(Generic[Item, Outcome]):
    """`run` takes items of many tenants, with none in scope, and returns an outcome or an exception for each.

    It may get an item again after a failure, even one that it committed, so it must be idempotent.
    """

    def __init__(self, run: Callable[[list[Item]], Sequence[Outcome | Exception]]) -> None:
        self._run = run
        self._thread = ThreadPoolExecutor(1, thread_name_prefix=run.__name__)
        self._lines: weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, _Line] = weakref.WeakKeyDictionary()

    def __call__(self, item: Item, size: int = 0) -> asyncio.Future[Outcome]:
        loop = asyncio.get_running_loop()
        line = self._lines.get(loop) or self._lines.setdefault(loop, _Line())
        outcome = loop.create_future()
        line.waiting.append((item, outcome, size))
        if not line.busy:
            line.busy = True
            loop.call_soon(self._start, line, context=contextvars.Context())
        return outcome

    @property
    def waiting(self) -> int:
        """How many items are not yet in a batch."""
        line = self._lines.get(asyncio.get_running_loop())
        return len(line.waiting) if line else 0

    def _start(self, line: _Line) -> None:
        items: list[Item] = []
        futures = []
        total = 0
        while line.waiting and len(items) < _MAX_ITEMS and total < _MAX_BYTES:
            item, future, size = line.waiting.popleft()
            items.append(item)
            futures.append(future)
            total += size
        line.busy = bool(items)
        if items:
            batch = asyncio.get_running_loop().run_in_executor(self._thread, self._run_apart, items)
            batch.add_done_callback(partial(self._finish, line, futures))

    def _finish(self, line: _Line, futures: list[asyncio.Future[Any]], batch: asyncio.Future[Sequence[Any]]) -> None:
        for future, outcome in zip(futures, batch.result(), strict=True):
            if future.cancelled():
                continue
            if isinstance(outcome, Exception):
                future.set_exception(outcome)
            else:
                future.set_result(outcome)
        asyncio.get_running_loop().call_soon(self._start, line)

    def _run_apart(self, items: list[Item], retried: bool = False) -> Sequence[Outcome | Exception]:
        """Halves a failing batch until the bad item stands alone."""
        try:
            with own_connection():
                return self._run(items)
        except Exception as error:
            if len(items) > 1 and not is_outage(error):
                half = len(items) // 2
                return [*self._run_apart(items[:half]), *self._run_apart(items[half:])]
            if not retried:  # a connection left from before a restart, or a race lost to another process
                return self._run_apart(items, retried=True)
            return [unavailable() if is_outage(error) else error for _ in items]
