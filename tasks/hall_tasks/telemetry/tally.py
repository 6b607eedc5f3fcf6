"""Counts that all processes share. Each adds up its own in memory, and adds them to Redis every few seconds."""

import atexit
import bisect
import functools
import threading
import time
from collections import defaultdict
from typing import Any

import msgspec
from redis import RedisError

from hall_tasks import broker

Key = tuple[str | int, ...]  # a name, then the values of its labels

BOUNDS = (0.005, 0.025, 0.1, 0.25, 1, 2.5, 10, 30, 120, 600, 3600, 86400)  # of the histograms' buckets, in seconds
SUM = -1  # stands in a key where a bucket's number would
_REDIS_KEY = "agenthall:tally"
_SEND_SECONDS = 2

_unsent: defaultdict[Key, float] = defaultdict(float)
_lock = threading.Lock()


def count(key: Key, amount: float = 1) -> None:
    _start()
    with _lock:
        _unsent[key] += amount


def observe(key: Key, seconds: float) -> None:
    count((*key, bisect.bisect_left(BOUNDS, seconds)))
    count((*key, SUM), max(seconds, 0))  # clocks of two machines may differ


def send() -> None:
    with _lock:
        amounts = dict(_unsent)
        _unsent.clear()
    if not amounts:
        return
    try:
        with broker.redis_client().pipeline() as together:
            for key, amount in amounts.items():
                together.hincrbyfloat(_REDIS_KEY, msgspec.json.encode(key).decode(), amount)
            together.execute()
    except RedisError:
        for key, amount in amounts.items():
            count(key, amount)


def totals() -> dict[Key, float]:
    """Since Redis was last emptied, which Prometheus takes as it does any restart. Raises `RedisError`."""
    stored: Any = broker.redis_client().hgetall(_REDIS_KEY)
    return {tuple(msgspec.json.decode(key)): float(amount) for key, amount in stored.items()}


@functools.cache
def _start() -> None:
    threading.Thread(target=_keep_sending, name="tally", daemon=True).start()
    atexit.register(send)


def _keep_sending() -> None:
    while True:
        time.sleep(_SEND_SECONDS)
        send()
