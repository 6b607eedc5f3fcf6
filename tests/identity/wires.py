"""One message over each binding, reduced to the HTTP status that its outcome stands for."""

from dataclasses import dataclass, field

import grpc
import httpx
from a2a.types import a2a_pb2, a2a_pb2_grpc
from django.conf import settings
from google.protobuf.json_format import ParseDict

from tests.harness import message
from tests.harness.client import trusted

GRPC_STATUSES = {grpc.StatusCode.UNAUTHENTICATED: 401, grpc.StatusCode.PERMISSION_DENIED: 403}


@dataclass
class Attempt:
    tenant: str
    agent: str
    headers: dict = field(default_factory=dict)
    query: dict = field(default_factory=dict)
    nginx: object = None
    certificate: object = None


def _sending():
    return {"message": message("hello"), "configuration": {"returnImmediately": True}}


async def _request(attempt, url, body, headers):
    base = f"https://127.0.0.1:{attempt.nginx.port}" if attempt.nginx else settings.PUBLIC_URL
    tls = attempt.nginx.context(attempt.certificate) if attempt.nginx else trusted()
    async with httpx.AsyncClient(base_url=base, verify=tls, trust_env=False, timeout=60) as http:
        response = await http.post(url, json=body, headers=headers | attempt.headers, params=attempt.query)
    assert ("WWW-Authenticate" in response.headers) == (response.status_code == 401)
    return response


async def _post(attempt, path, body, version="1.0"):
    response = await _request(attempt, f"/a2a/{attempt.tenant}/{attempt.agent}{path}", body, {"A2A-Version": version})
    assert ("error" in response.json()) == (response.status_code != 200), response.text
    return response.status_code


async def json_rpc(attempt):
    return await _post(attempt, "", {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": _sending()})


async def json_rpc_0_3(attempt):
    old = message([{"kind": "text", "text": "hello"}], role="user", kind="message")
    params = {"message": old, "configuration": {"blocking": False}}
    return await _post(attempt, "", {"jsonrpc": "2.0", "id": 1, "method": "message/send", "params": params}, "0.3")


async def http_json(attempt):
    return await _post(attempt, "/message:send", _sending())


async def over_grpc(attempt):
    options = [("grpc.enable_http_proxy", 0)]
    if nginx := attempt.nginx:
        client = (attempt.certificate.key_pem, attempt.certificate.pem) if attempt.certificate else ()
        tls = grpc.ssl_channel_credentials(nginx.server.pem, *client)
        channel = grpc.aio.secure_channel(f"127.0.0.1:{nginx.port}", tls, options)
    else:
        channel = grpc.aio.insecure_channel(f"127.0.0.1:{settings.GRPC_PORT}", options)
    request = ParseDict({"tenant": f"{attempt.tenant}.{attempt.agent}", **_sending()}, a2a_pb2.SendMessageRequest())
    metadata = [("a2a-version", "1.0"), *((name.lower(), value) for name, value in attempt.headers.items())]
    async with channel:
        try:
            await a2a_pb2_grpc.A2AServiceStub(channel).SendMessage(request, metadata=metadata, timeout=60)
        except grpc.aio.AioRpcError as error:
            return GRPC_STATUSES.get(error.code(), error)
    return 200


async def runs_as_mcp_tool(attempt):
    """MCP answers for a whole tenant, so an agent that refuses the caller is only missing from the tools."""

    async def ask(method, **params):
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        headers = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-06-18"}
        response = await _request(attempt, f"/mcp/{attempt.tenant}", body, headers)
        assert response.status_code in (200, 401, 403), response.text
        return response.json().get("result")

    listed = await ask("tools/list") or {"tools": []}
    is_listed = attempt.agent in [tool["name"] for tool in listed["tools"]]
    called = await ask("tools/call", name=attempt.agent, arguments={"message": "hello"})
    assert bool(called and not called.get("isError")) == is_listed, called
    return is_listed


BINDINGS = [json_rpc, json_rpc_0_3, http_json, over_grpc]
