"""The gRPC binding (section 10 of the specification), and the process that serves it."""

import asyncio
import re
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import grpc
import msgspec
from a2a.types import a2a_pb2
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.http.request import split_domain_port
from google.protobuf import json_format
from google.protobuf.message import DecodeError, EncodeError, Message
from google.protobuf.message_factory import GetMessageClass
from google.rpc import error_details_pb2, status_pb2  # noqa: F401 (registers the types of error details)

from hall_agents.catalog.cards import Binding
from hall_agents.catalog.directory import Served, find_served
from hall_agents.catalog.hosts import find_served_at
from hall_platform.callers.authentication import Presented
from hall_platform.tenants.models import SLUG_PATTERN
from hall_tasks.bindings.faults import fault_of
from hall_tasks.bindings.protobuf import fields_of, message_of
from hall_tasks.calls import header_map, open_call
from hall_tasks.errors import MAX_REQUEST_BYTES, NoSuchAddress, ParseError, UnsupportedOperation
from hall_tasks.operations import perform

Context = grpc.aio.ServicerContext[bytes, bytes]

_SERVICE = a2a_pb2.DESCRIPTOR.services_by_name["A2AService"]
_ROUTING_KEY = re.compile(rf"({SLUG_PATTERN})\.({SLUG_PATTERN})")
_SHUTDOWN_SECONDS = 3
_OPTIONS = {
    "grpc.max_receive_message_length": MAX_REQUEST_BYTES,
    "grpc.enable_channelz": 0,
    "grpc.so_reuseport": 0,  # or a second installation on the same port would silently share its calls
    # Pings keep quiet streams open through proxies, and reveal clients that have vanished.
    "grpc.keepalive_time_ms": 30_000,
    "grpc.http2.max_pings_without_data": 0,
    "grpc.http2.min_ping_interval_without_data_ms": 5_000,
}


async def run() -> None:
    handlers = {method.name: _handler(method) for method in _SERVICE.methods}
    service = grpc.method_handlers_generic_handler(_SERVICE.full_name, handlers)
    server = grpc.aio.server(handlers=[service], options=list(_OPTIONS.items()))
    host = settings.LISTEN_HOST
    address = f"{f'[{host}]' if ':' in host else host}:{settings.GRPC_PORT}"
    if settings.GRPC_CERTIFICATE or settings.GRPC_PRIVATE_KEY:
        server.add_secure_port(address, _tls_credentials())
    else:
        server.add_insecure_port(address)
    await server.start()
    try:
        await asyncio.Future()
    finally:
        await server.stop(_SHUTDOWN_SECONDS)


def _tls_credentials() -> grpc.ServerCredentials:
    key, certificate = Path(settings.GRPC_PRIVATE_KEY), Path(settings.GRPC_CERTIFICATE)
    if not (key.is_file() and certificate.is_file()):
        raise ImproperlyConfigured("AGENTHALL_GRPC_CERTIFICATE and AGENTHALL_GRPC_PRIVATE_KEY must name PEM files.")
    return grpc.ssl_server_credentials([(key.read_bytes(), certificate.read_bytes())])


def _handler(method: Any) -> "grpc.RpcMethodHandler[bytes, bytes]":
    request_type, response_type = GetMessageClass(method.input_type), GetMessageClass(method.output_type)

    def encode(text: str) -> bytes:
        try:
            return message_of(response_type, msgspec.json.decode(text)).SerializeToString()
        except (DecodeError, EncodeError):
            raise UnsupportedOperation("The result is nested too deeply for protobuf. Use a JSON binding.") from None

    async def serve(body: bytes, context: Context) -> bytes | None:
        try:
            request = _parse(request_type, body)
            metadata = context.invocation_metadata() or ()
            headers = header_map([(name, value) for name, value in metadata if isinstance(value, str)])
            call = await open_call(await _route(request, headers), Presented(headers, _address_of(context.peer())))
            call.size = len(body)
            call.negotiate(Binding.GRPC, call.header("a2a-version"))
            if call.extensions:
                await context.send_initial_metadata(tuple(call.response_headers.items()))
            outcome = await perform(call, method.name, fields_of(request))
            if isinstance(outcome, str):
                return encode(outcome)
            with closing(outcome):
                async for frames in outcome:
                    for frame in frames:
                        await context.write(encode(frame.json))
        except grpc.aio.BaseError:  # the caller has gone
            pass
        except Exception as error:
            await _abort(context, error)
        return None

    serving = grpc.unary_stream_rpc_method_handler if method.server_streaming else grpc.unary_unary_rpc_method_handler
    return serving(serve)


def _parse(request_type: type[Message], body: bytes) -> Message:
    try:
        return request_type.FromString(body)
    except DecodeError as error:
        raise ParseError(f"Invalid or too deeply nested protobuf payload ({error})") from None


async def _route(request: Any, headers: dict[str, str]) -> Served:
    if request.tenant:
        key = _ROUTING_KEY.fullmatch(request.tenant)
        served = await find_served(key[1], key[2]) if key else None
    else:
        # gRPC keeps `:authority` from Python servers, so the host name has to come from a proxy.
        served = await find_served_at(split_domain_port(headers.get("x-forwarded-host", ""))[0])
    if served is None:
        raise NoSuchAddress("No agent answers here. Set the request's `tenant` to the value in the agent's card.")
    return served


def _address_of(peer: str) -> str:
    """From `ipv4:127.0.0.1:5000` or `ipv6:%5B::1%5D:5000`."""
    return unquote(peer.partition(":")[2].rpartition(":")[0]).strip("[]")


async def _abort(context: Context, error: Exception) -> None:
    fault = fault_of(error)
    code = grpc.StatusCode[fault.grpc_status]
    message = fault.message[:500]  # it travels twice in the trailers, of which clients take 8 KiB
    status = {"code": code.value[0], "message": message, "details": fault.details}
    details = json_format.ParseDict(status, status_pb2.Status()).SerializeToString()
    await context.abort(code, message, (("grpc-status-details-bin", details), *fault.headers.items()))
