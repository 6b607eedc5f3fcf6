"""The ASGI consumer behind `/a2a/{tenant}/{agent}`. It stands outside Django's middleware, and holds no thread."""

import re

from agenthall.values import to_json
from hall_agents.catalog.cards import build_card
from hall_agents.catalog.directory import find_served
from hall_platform.refusals import Unavailable
from hall_platform.tenants.models import SLUG_PATTERN
from hall_tasks.bindings.http import JSON, Exchange, Receive, Scope, Send
from hall_tasks.bindings.jsonrpc import respond_with_error, serve_jsonrpc

_ADDRESS = re.compile(rf"/a2a/({SLUG_PATTERN})/({SLUG_PATTERN})(/.*)?")


async def a2a_endpoint(scope: Scope, receive: Receive, send: Send) -> None:
    await Exchange(scope, receive, send).serve(_route)


async def _route(exchange: Exchange) -> None:
    address = _ADDRESS.fullmatch(exchange.scope["path"])
    try:
        served = await find_served(address[1], address[2]) if address else None
    except Unavailable as error:
        await respond_with_error(exchange, "null", error)
        return
    route = (exchange.scope["method"], (address[3] or "").rstrip("/")) if address else None
    if served and route == ("POST", ""):
        await serve_jsonrpc(exchange, served)
    elif served and route == ("GET", "/.well-known/agent-card.json"):
        await exchange.respond(200, to_json(build_card(served)).encode(), [JSON])
    else:
        await exchange.respond(404, to_json({"error": {"code": 404, "message": "No agent answers here."}}).encode())
