"""Per-process caching of what every request looks up, short enough that a change is seen everywhere soon."""

from collections.abc import Callable, Coroutine
from typing import Any, ParamSpec, TypeVar

from async_lru import alru_cache

from hall_platform.database import in_database

P = ParamSpec("P")
T = TypeVar("T")

# An idle stream rechecks its credential every 2.5 seconds, so a revocation takes at most 5.
FRESH_SECONDS = 2


def cached(lookup: Callable[P, T]) -> Callable[P, Coroutine[Any, Any, T]]:
    """Turns an ORM lookup into a coroutine function. Concurrent misses share one query."""

    @alru_cache(maxsize=20_000, ttl=FRESH_SECONDS)
    async def fetch(*args: Any, **kwargs: Any) -> T:
        return await in_database(lookup, *args, **kwargs)

    return fetch
