"""Waiting for a condition. The limits are generous, because the machine may be busy."""

import asyncio
import inspect
import time


async def eventually(check, seconds=60):
    """Calls `check` (sync or async) until it returns something true, and returns that."""
    deadline = time.monotonic() + seconds
    while True:
        result = check()
        if result := await result if inspect.isawaitable(result) else result:
            return result
        assert time.monotonic() < deadline, f"still {result!r} after {seconds} s"
        await asyncio.sleep(0.05)


def wait_until(check, seconds=60):
    """`eventually`, for code that is not async."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"still {result!r} after {seconds} s"
        time.sleep(0.05)
    return result
