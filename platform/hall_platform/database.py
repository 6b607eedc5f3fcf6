"""Using the database outside Django's request cycle."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import ParamSpec, TypeVar

import psycopg
from django import db

from hall_platform.refusals import Unavailable

P = ParamSpec("P")
T = TypeVar("T")

# Connection lost, read-only after a failover, deadlock, out of resources, lock not available, shutting down.
_PASSING_STATES = ("08", "25", "40", "53", "55", "57", "58")

_SESSION = """
    -- A plan made while the tables were empty must still suit them when they are full.
    SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off; SET plan_cache_mode = force_generic_plan;
    -- Several times quicker than the default on large messages.
    SELECT set_config(name, 'lz4', false) FROM pg_settings
    WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals);
    -- A frozen process must not keep tasks locked.
    SET idle_in_transaction_session_timeout = '5s';
    SELECT set_config(name, '20s', false) FROM pg_settings WHERE name = 'transaction_timeout'
"""

_threads = ThreadPoolExecutor(8, thread_name_prefix="database")


def is_outage(error: BaseException) -> bool:
    """Whether the same work may well succeed later."""
    cause = error.__cause__ if isinstance(error, db.Error) and error.__cause__ else error
    if isinstance(cause, psycopg.Error) and cause.sqlstate:
        return cause.sqlstate.startswith(_PASSING_STATES)
    return isinstance(cause, psycopg.OperationalError | psycopg.InterfaceError | db.InterfaceError)


def unavailable() -> Unavailable:
    return Unavailable("The database is unavailable. Send the same request again.")


async def in_database(work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Runs ORM code in a thread, with no tenant in scope. An outage raises `Unavailable`."""

    def run() -> T:
        try:
            return work(*args, **kwargs)
        except Exception as error:
            if is_outage(error):
                raise unavailable() from error
            raise
        finally:
            db.connection.close()  # back to the pool

    return await asyncio.get_running_loop().run_in_executor(_threads, run)


async def patiently(work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Runs ORM code for a turn. An outage delays the skill, and never fails it."""
    while True:
        try:
            return await in_database(work, *args, **kwargs)
        except Unavailable:
            await asyncio.sleep(0.5)


@contextmanager
def own_connection() -> Iterator[None]:
    """For a thread that does nothing but hot statements: it keeps one tuned connection, replaced after an outage."""
    connection = db.connections["default"]
    try:
        if connection.connection is None:
            with connection.cursor() as cursor:
                cursor.execute(_SESSION)
        yield
    except Exception as error:
        if is_outage(error) and connection.connection is not None:
            connection.connection.close()  # so that the pool does not lend it out with these settings
            connection.close()
        raise
