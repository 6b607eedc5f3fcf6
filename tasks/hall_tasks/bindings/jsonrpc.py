"""The JSON-RPC binding (section 9 of the specification)."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import closing
from typing import Any
from urllib.parse import parse_qs

from agenthall import wire
from agenthall.values import to_json
from hall_agents.catalog.directory import Served
from hall_platform.refusals import Forbidden, OverQuota, Retryable, Unauthenticated, Unavailable
from hall_tasks import listing, service
from hall_tasks.bindings.decoding import parse_json, validate
from hall_tasks.bindings.http import JSON, Exchange, TooLarge
from hall_tasks.calls import Call, open_call
from hall_tasks.errors import (
    A2AError,
    InvalidParams,
    PushNotificationNotSupported,
    UnsupportedOperation,
    VersionNotSupported,
)
from hall_tasks.streams import TaskStream

logger = logging.getLogger(__name__)


class InvalidRequest(A2AError):
    reason = "INVALID_REQUEST"
    jsonrpc_code = -32600


class MethodNotFound(A2AError):
    reason = "METHOD_NOT_FOUND"
    jsonrpc_code = -32601


async def _no_push(call: Call, request: wire.Request) -> str:
    raise PushNotificationNotSupported("This agent does not send push notifications.")


async def _no_extended_card(call: Call, request: wire.Request) -> str:
    raise UnsupportedOperation("This agent has no extended card.")


METHODS: dict[str, tuple[type[wire.Request], Callable[[Call, Any], Awaitable[str | TaskStream]]]] = {
    "SendMessage": (wire.SendMessageRequest, service.send_message),
    "SendStreamingMessage": (wire.SendMessageRequest, service.send_streaming_message),
    "GetTask": (wire.GetTaskRequest, service.get_task),
    "ListTasks": (wire.ListTasksRequest, listing.list_tasks),
    "CancelTask": (wire.CancelTaskRequest, service.cancel_task),
    "SubscribeToTask": (wire.SubscribeToTaskRequest, service.subscribe_to_task),
    "CreateTaskPushNotificationConfig": (wire.Request, _no_push),
    "GetTaskPushNotificationConfig": (wire.Request, _no_push),
    "ListTaskPushNotificationConfigs": (wire.Request, _no_push),
    "DeleteTaskPushNotificationConfig": (wire.Request, _no_push),
    "GetExtendedAgentCard": (wire.Request, _no_extended_card),
}

_HTTP_STATUS: dict[type, int] = {Unauthenticated: 401, Forbidden: 403, TooLarge: 413, OverQuota: 429, Unavailable: 503}


async def serve_jsonrpc(exchange: Exchange, served: Served) -> None:
    request_id = "null"
    try:
        call = await open_call(served, exchange.presented)  # first, so that a stranger's body is never read
        envelope = parse_json(await exchange.read_body())
        if not isinstance(envelope, dict):
            raise InvalidRequest("A request is one JSON object.")
        if type(envelope.get("id")) not in (str, int, float, type(None)):
            raise InvalidRequest("The id is a string or a number.")
        request_id = to_json(envelope.get("id"))
        method = envelope.get("method")
        if envelope.get("jsonrpc") != "2.0" or not isinstance(method, str):
            raise InvalidRequest('A request has "jsonrpc": "2.0" and a method.')
        _check_version(exchange)
        if method not in METHODS:
            raise MethodNotFound(f"There is no method {method[:100]}.")
        request_type, operation = METHODS[method]
        params = envelope.pop("params", None)
        result = await operation(call, validate(request_type, {} if params is None else params))
        prefix = f'{{"jsonrpc":"2.0","id":{request_id},"result":'
        if isinstance(result, str):
            await exchange.respond(200, f"{prefix}{result}}}".encode())
            return
        with closing(result):
            async for frames in result:
                events: list[tuple[int | None, str]] = [(frame.seq, f"{prefix}{frame.json}}}") for frame in frames]
                await exchange.send_events(events, last=bool(frames) and frames[-1].final)
    except Exception as error:
        await respond_with_error(exchange, request_id, error)


def _check_version(exchange: Exchange) -> None:
    version = exchange.headers.get("a2a-version")
    if not version:
        version = parse_qs(exchange.scope["query_string"].decode("latin-1")).get("A2A-Version", [""])[0]
    if version.strip().split(".")[:2] != ["1", "0"]:
        raise VersionNotSupported("This agent speaks A2A 1.0. Send the header `A2A-Version: 1.0`.")


async def respond_with_error(exchange: Exchange, request_id: str, error: Exception) -> None:
    status, headers = _HTTP_STATUS.get(type(error), 200), [JSON]
    body: dict[str, Any] = {"code": -32603 if status == 503 else -32000, "message": str(error)}
    if isinstance(error, InvalidParams):
        violations = [{"field": field, "description": fault} for field, fault in error.violations.items()]
        details = {"@type": "type.googleapis.com/google.rpc.BadRequest", "fieldViolations": violations}
        body |= {"code": error.jsonrpc_code, "data": [details]}
    elif isinstance(error, A2AError):
        info = {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": error.reason}
        body |= {"code": error.jsonrpc_code, "data": [info | {"domain": "a2a-protocol.org"}]}
    elif isinstance(error, Unauthenticated):
        headers.append((b"www-authenticate", error.challenge.encode()))
    elif isinstance(error, Retryable):
        headers.append((b"retry-after", b"%d" % error.retry_after))
    elif status == 200:
        logger.error("A request failed", exc_info=error)
        status, body = 500, {"code": -32603, "message": "Internal error"}
    text = f'{{"jsonrpc":"2.0","id":{request_id},"error":{to_json(body)}}}'
    if exchange.streaming:
        await exchange.send_events([(None, text)], last=True)
    else:
        await exchange.respond(status, text.encode(), headers)
