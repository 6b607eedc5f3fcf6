"""Heavy libraries, imported when a task first needs them."""

import asyncio
import importlib
from typing import Any

_loaded: dict[str, Any] = {}


async def load(module: str) -> Any:
    """Imports in a thread, because a first import can take seconds and the loop is shared by every task."""
    if module not in _loaded:
        _loaded[module] = await asyncio.to_thread(importlib.import_module, module)
    return _loaded[module]


def advice_on(extra: str) -> str:
    return f'This needs the "{extra}" extra. The operator can add it with `pip install ".[{extra}]"`.'
