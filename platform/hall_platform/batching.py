"""Group commit: work that arrives while a batch is in the database shares the next one. There is no timer."""

import asyncio
import contextvars
import weakref
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, TypeVar

from hall_platform.database import is_outage, own_connection, unavailable

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

ROW_BYTES = 500  # add it to an item's size for each of its rows, since even an empty one takes time
_MAX_ITEMS = 2000
_MAX_BYTES = 8 * 2**20


@dataclass(slots=True)
class _Line:
    by_owner: OrderedDict[object, deque[tuple[Any, asyncio.Future[Any], int]]] = field(default_factory=OrderedDict)
    waiting: int = 0
    busy: bool = False


class Batcher(Generic[Item, Outcome]):
    """`run` takes items of many tenants, with none in scope, and returns an outcome or an exception for each.

    It may get an item again after a failure, even one that it committed, so it must be idempotent.
    """

    def __init__(self, run: Callable[[list[Item]], Sequence[Outcome | Exception]]) -> None:
        self._run = run
        self._thread = ThreadPoolExecutor(1, thread_name_prefix=run.__name__)
        self._lines: weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, _Line] = weakref.WeakKeyDictionary()

    def __call__(self, item: Item, size: int = 0, owner: object = None) -> asyncio.Future[Outcome]:
        """Owners, such as tenants, take turns to fill a batch, so one's backlog does not hold up another."""
        loop, line = asyncio.get_running_loop(), self._line()
        outcome = loop.create_future()
        if owner not in line.by_owner:
            line.by_owner[owner] = deque()
        line.by_owner[owner].append((item, outcome, size))
        line.waiting += 1
        if not line.busy:
            line.busy = True
            loop.call_soon(self._start, line, context=contextvars.Context())
        return outcome

    def has_used_share(self, owner: object, places: int) -> bool:
        """Whether that many items await a batch, and the owner holds an even share of those places or more."""
        line = self._line()
        return line.waiting >= places and len(line.by_owner.get(owner, ())) * len(line.by_owner) >= places

    async def catch_up(self, owners: Iterable[object]) -> None:
        """Returns once these owners' items that now await a batch have had it."""
        by_owner = self._line().by_owner
        if last_outcomes := [by_owner[owner][-1][1] for owner in owners if owner in by_owner]:
            await asyncio.wait(last_outcomes)

    def _line(self) -> _Line:
        loop = asyncio.get_running_loop()
        return self._lines.get(loop) or self._lines.setdefault(loop, _Line())

    def _start(self, line: _Line) -> None:
        items: list[Item] = []
        futures = []
        total = 0
        while line.by_owner and len(items) < _MAX_ITEMS and total < _MAX_BYTES:
            owner, waiting = line.by_owner.popitem(last=False)
            item, future, size = waiting.popleft()
            if waiting:
                line.by_owner[owner] = waiting
            items.append(item)
            futures.append(future)
            total += size
        line.waiting -= len(items)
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
