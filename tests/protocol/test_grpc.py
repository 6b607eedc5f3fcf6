import json
import subprocess
import sys

import grpc
import psutil
import pytest
from a2a.types import a2a_pb2 as pb
from a2a.types.a2a_pb2_grpc import A2AServiceStub
from google.rpc import error_details_pb2, status_pb2

from tests.harness import ROOT, eventually, free_port, message
from tests.protocol.callers import refused, typed

VERSION = ("a2a-version", "1.0")


@pytest.fixture
async def channel(hall):
    async with grpc.aio.insecure_channel(f"127.0.0.1:{hall.port + 1}") as channel:
        yield channel


@pytest.fixture
def metadata(hall):
    return [("x-api-key", hall.key("acme/app")), VERSION]


def sending(content, tenant="acme.probe"):
    return typed("SendMessage", {"tenant": tenant, "message": message(content)})


async def failure(call):
    with pytest.raises(grpc.aio.AioRpcError) as caught:
        await call
    return caught.value


async def test_errors_carry_their_details(channel, metadata):
    error = await failure(A2AServiceStub(channel).GetTask(pb.GetTaskRequest(tenant="acme.probe"), metadata=metadata))
    status = status_pb2.Status.FromString(error.trailing_metadata()["grpc-status-details-bin"])
    info, fields = error_details_pb2.ErrorInfo(), error_details_pb2.BadRequest()
    assert status.details[0].Unpack(info)
    assert status.details[1].Unpack(fields)
    assert (error.code().name, info.domain) == ("INVALID_ARGUMENT", "a2a-protocol.org")
    assert [violation.field for violation in fields.field_violations] == ["id"]


async def test_a_stranger_is_challenged(channel):
    error = await failure(A2AServiceStub(channel).SendMessage(sending("hello"), metadata=[VERSION]))
    assert error.code().name == "UNAUTHENTICATED"
    assert "ApiKey" in error.trailing_metadata()["www-authenticate"]


@pytest.mark.parametrize("version", [[], [("a2a-version", "7.0")]])
async def test_a_wrong_version_is_told_which_to_send(channel, metadata, version):
    error = await failure(A2AServiceStub(channel).SendMessage(sending("hello"), metadata=[metadata[0], *version]))
    assert error.code().name == "FAILED_PRECONDITION"
    assert "`A2A-Version: 1.0`" in error.details()


@pytest.mark.parametrize("tenant", ["", "acme", "acme.nobody", "acme.probe\x00"])
async def test_a_call_that_names_no_agent_is_told_how_to(channel, metadata, tenant):
    error = await failure(A2AServiceStub(channel).SendMessage(sending("hello", tenant), metadata=metadata))
    assert error.code().name == "NOT_FOUND"
    assert "`tenant`" in error.details()


async def test_without_a_tenant_the_host_name_from_the_proxy_routes(channel, connect):
    key = connect("GRPC", host_name="probe.localhost").headers["X-API-Key"]
    metadata = [("x-api-key", key), VERSION, ("x-forwarded-host", "probe.localhost")]
    response = await A2AServiceStub(channel).SendMessage(sending("hello", ""), metadata=metadata)
    assert response.task.artifacts[0].parts[0].text == "hello"


async def test_a_request_holds_at_most_32_mib(channel, metadata):
    request = sending("hello")
    request.message.role = pb.ROLE_AGENT  # so that one within the limit is read, but not stored
    for size, code in [(31, "INVALID_ARGUMENT"), (32, "RESOURCE_EXHAUSTED")]:
        request.message.parts[0].text = "x" * size * 2**20
        assert (await failure(A2AServiceStub(channel).SendMessage(request, metadata=metadata))).code().name == code


async def test_data_too_deep_for_protobuf_is_named_as_such(plain, connect):
    task = await plain.send([{"data": json.loads("[" * 90 + "]" * 90)}])
    with refused(-32004, "too deeply"):
        await connect("GRPC", headers={"X-API-Key": plain.headers["X-API-Key"]}).get(task["id"])


async def test_it_speaks_tls_when_given_a_certificate(hall, metadata, tmp_path, monkeypatch):
    key, certificate, port = tmp_path / "key.pem", tmp_path / "certificate.pem", free_port()
    options = "req -x509 -newkey rsa:2048 -nodes -subj /CN=hall -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *options.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    for name, value in {"PORT": port, "PRIVATE_KEY": key, "CERTIFICATE": certificate}.items():
        monkeypatch.setenv(f"AGENTHALL_GRPC_{name}", str(value))
    credentials = grpc.ssl_channel_credentials(certificate.read_bytes())
    with subprocess.Popen([sys.executable, ROOT / "manage.py", "grpc"]) as server:
        try:
            await eventually(lambda: psutil.Process(server.pid).net_connections("tcp"))
            async with grpc.aio.secure_channel(f"127.0.0.1:{port}", credentials) as channel:
                send = A2AServiceStub(channel).SendMessage
                response = await send(sending("hello"), metadata=metadata, wait_for_ready=True, timeout=60)
            assert response.task.artifacts[0].parts[0].text == "hello"
        finally:
            server.terminate()
    assert server.returncode == 0
