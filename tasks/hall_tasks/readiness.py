"""Whether anyone is there to run tasks."""

import time
from contextlib import suppress
from typing import NoReturn

from redis import RedisError

from hall_tasks.broker import redis_client

_KEY = "agenthall.worker-seen"
_BEAT_SECONDS = 2


def announce_worker() -> NoReturn:
    while True:
        with suppress(RedisError):
            redis_client().set(_KEY, 1, ex=3 * _BEAT_SECONDS)
        time.sleep(_BEAT_SECONDS)


def workers_alive() -> bool:
    with suppress(RedisError):
        return bool(redis_client().exists(_KEY))
    return False
