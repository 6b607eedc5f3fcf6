"""Heavy libraries, imported when a task first needs them."""

import asyncio
import importlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

T = TypeVar("T")

# Just one, because two threads that import the same tangle of modules can each be given the other's half-made one.
_importer = ThreadPoolExecutor(1, thread_name_prefix="imports")
_loaded: dict[str, Any] = {}


async def importing(work: Callable[..., T], *args: object) -> T:
    """Runs code that may import. That can take seconds, and the loop is shared by every task."""
    return await asyncio.get_running_loop().run_in_executor(_importer, work, *args)


async def load(module: str) -> Any:
    if module not in _loaded:
        _loaded[module] = await importing(importlib.import_module, module)
    return _loaded[module]


def advice_on(extra: str) -> str:
    return f'This needs the "{extra}" extra. The operator can add it with `pip install ".[{extra}]"`.'
