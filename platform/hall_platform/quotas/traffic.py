"""Quotas on requests and open streams.

Each process decides from its own counts, and adds them to the shared ones in Redis twice a second. So no request
makes a Redis call of its own, and while Redis is away each process goes on enforcing the limits alone.
"""

import asyncio
import contextvars
import math
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from functools import cache

import redis
from django.conf import settings
from limits import RateLimitItemPerMinute, WindowStats
from limits.storage import RedisStorage
from limits.strategies import FixedWindowRateLimiter

from hall_platform.callers.principals import Principal
from hall_platform.quotas.allowances import Allowance, Holder, allowances_for

RATE, STREAMS = "requests_per_minute", "open_streams"
SHARE_SECONDS = 0.5
SILENT_PROCESS_SECONDS = 10  # after this, its streams no longer count

_PROCESS = uuid.uuid4().hex
_threads = ThreadPoolExecutor(2, thread_name_prefix="quotas")


async def count_request(tenant_id: int, principal: Principal) -> None:
    """Raises `OverQuota` instead, and then counts nothing."""
    meters = await _meters_for(tenant_id, principal, RATE)
    now = time.time()
    for meter in meters:
        if now >= meter.window_ends:
            meter.requests, meter.window_ends = 0, now + 60
        if meter.requests >= meter.allowance.limits[RATE]:
            raise meter.allowance.exceeded(RATE, math.ceil(meter.window_ends - now))
    for meter in meters:
        meter.requests += 1
        meter.unshared += not meter.allowance.is_default(RATE)


async def open_stream(tenant_id: int, principal: Principal) -> AbstractContextManager[None]:
    """Holds one of the allowed streams while it is entered. Entering raises `OverQuota` if there is none."""
    return _holding(await _meters_for(tenant_id, principal, STREAMS))


@contextmanager
def _holding(meters: list["_Meter"]) -> Iterator[None]:
    for meter in meters:
        if meter.streams + meter.streams_elsewhere >= meter.allowance.limits[STREAMS]:
            raise meter.allowance.exceeded(STREAMS, 5)
    for meter in meters:
        meter.streams += 1
    try:
        yield
    finally:
        for meter in meters:
            meter.streams -= 1


class _Meter:
    def __init__(self, allowance: Allowance) -> None:
        self.allowance = allowance
        self.requests = self.unshared = self.streams = self.streams_elsewhere = 0
        self.window_ends = 0.0
        self._sharing: asyncio.Task[None] | None = None
        self.informed = asyncio.Event()

    def wake(self) -> None:
        if self._sharing is None or self._sharing.done():
            self.informed = asyncio.Event()
            self._sharing = asyncio.create_task(self._share_while_used(), context=contextvars.Context())

    async def _share_while_used(self) -> None:
        while True:
            told_streams = self.streams
            await self._share()
            self.informed.set()
            await asyncio.sleep(SHARE_SECONDS)
            if not (self.unshared or self.streams or told_streams):
                return

    async def _share(self) -> None:
        rate = self.allowance.limits.get(RATE, 0)
        requests, self.unshared = self.unshared, 0
        try:
            exchange = asyncio.get_running_loop().run_in_executor(
                _threads, _exchange, self.allowance.holder, rate, requests, self.streams
            )
            window, self.streams_elsewhere = await asyncio.wait_for(exchange, SHARE_SECONDS)
        except (redis.RedisError, TimeoutError):
            self.streams_elsewhere = 0
        else:
            if window.remaining < rate:  # otherwise Redis has no window open, and ours stands
                self.requests, self.window_ends = rate - window.remaining + self.unshared, window.reset_time


_meters: dict[Holder, _Meter] = {}


async def _meters_for(tenant_id: int, principal: Principal, limit: str) -> list[_Meter]:
    meters = []
    for allowance in await allowances_for(tenant_id, principal):
        if limit in allowance.limits:
            meter = _meters.get(allowance.holder) or _meters.setdefault(allowance.holder, _Meter(allowance))
            meter.allowance = allowance
            if not allowance.is_default(limit):
                meter.wake()
                await meter.informed.wait()  # after a lull, other processes may have used it all
            meters.append(meter)
    return meters


@cache
def _connect() -> tuple[redis.Redis, FixedWindowRateLimiter]:
    client = redis.Redis.from_url(settings.REDIS_URL, socket_timeout=1, socket_connect_timeout=1)
    return client, FixedWindowRateLimiter(RedisStorage("redis://", connection_pool=client.connection_pool))


def _exchange(holder: Holder, rate: int, requests: int, streams: int) -> tuple[WindowStats, int]:
    """Reports this process's counts. Returns everyone's requests, and the other processes' streams."""
    client, limiter = _connect()
    name, item, now = f"{holder.tenant_id}/{holder.caller_id}", RateLimitItemPerMinute(rate), time.time()
    if requests:
        limiter.hit(item, name, cost=requests)
    key = f"streams/{name}"
    report = client.pipeline()
    if streams:
        report.hset(key, _PROCESS, f"{streams} {now}")
        report.expire(key, SILENT_PROCESS_SECONDS)
    else:
        report.hdel(key, _PROCESS)
    report.hvals(key)
    reports = [value.split() for value in report.execute()[-1]]
    everywhere = sum(int(count) for count, at in reports if float(at) > now - SILENT_PROCESS_SECONDS)
    return limiter.get_window_stats(item, name), everywhere - streams
