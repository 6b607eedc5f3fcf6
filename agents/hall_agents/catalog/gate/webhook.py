"""The gate's webhook. It stands outside Django's middleware, so that our own workers reach it without the proxy."""

from typing import Any

from hall_agents.catalog.gate.trials import store_delivery
from hall_agents.catalog.listener import HOOK_PATH
from hall_platform.database import in_database
from hall_platform.refusals import Unavailable

MAX_BODY_BYTES = 2**20


async def gate_webhook(scope: Any, receive: Any, send: Any) -> None:
    await send({"type": "http.response.start", "status": await _take(scope, receive), "headers": []})
    await send({"type": "http.response.body"})


async def _take(scope: Any, receive: Any) -> int:
    match = HOOK_PATH.fullmatch(scope["path"])
    if not match or scope["method"] != "POST":
        return 404
    body = bytearray()
    message: dict[str, Any] = {"more_body": True}
    while message.get("more_body"):
        message = await receive()
        body += message.get("body", b"")
        if len(body) > MAX_BODY_BYTES:
            return 413
    authorization = dict(scope["headers"]).get(b"authorization", b"")
    try:
        # Once the trial is over, what still comes is dropped. An error would only have it retried for a day.
        await in_database(store_delivery, match[1], match[2], authorization, bytes(body))
    except Unavailable:
        return 503
    return 200
