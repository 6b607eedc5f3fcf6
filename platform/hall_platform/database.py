"""Using the database from an event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

import psycopg
from django import db

from hall_platform.refusals import Unavailable

P = ParamSpec("P")
T = TypeVar("T")

OUTAGES = (db.OperationalError, db.InterfaceError, psycopg.OperationalError, psycopg.InterfaceError)

_threads = ThreadPoolExecutor(8, thread_name_prefix="database")


def unavailable() -> Unavailable:
    return Unavailable("The database is unavailable. Send the same request again.")


async def in_database(work: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """Runs ORM code in a thread, with no tenant in scope. An outage raises `Unavailable`."""

    def run() -> T:
        try:
            return work(*args, **kwargs)
        except OUTAGES as error:
            raise unavailable() from error
        finally:
            db.connection.close()  # back to the pool

    return await asyncio.get_running_loop().run_in_executor(_threads, run)
