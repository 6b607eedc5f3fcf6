import secrets
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.harness import ROOT, Client
from tests.protocol.callers import BINDINGS, CurrentCaller, OldCaller

OLD_SDK = "a2a-sdk==0.3.26"


@pytest.fixture(scope="session")
def old_client_port():
    """Both generations of the SDK are the package `a2a`, so 0.3 needs an environment of its own."""
    folder = ROOT / ".tools" / OLD_SDK.replace("==", "-")
    uv = shutil.which("uv", path=ROOT / ".tools/bin") or "uv"
    if not (folder / "ready").exists():
        subprocess.run([uv, "venv", "--quiet", "--clear", "--python", sys.executable, folder], check=True)
        subprocess.run([uv, "pip", "install", "--quiet", "--python", folder, OLD_SDK], check=True)
        (folder / "ready").touch()
    command = [folder / "bin/python", "-P", Path(__file__).with_name("old_client.py")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield int(process.stdout.readline())


@pytest.fixture(scope="session")
async def connections():
    async with httpx.AsyncHTTPTransport() as transport:
        yield transport


@pytest.fixture
def http(connections):
    return httpx.AsyncClient(transport=connections, timeout=60, trust_env=False)


@pytest.fixture(scope="session")
def publish(hall, new_team):
    """`publish(name, **fields)` returns a team that has the agent with those settings, and makes it only once."""
    teams = {}

    def publish(name, **fields):
        key = repr(fields)
        team, names = teams[key] = teams.get(key) or (new_team(), set())
        if name not in names:
            agent = team.publish(name)
            with team.scope():
                type(agent).objects.filter(pk=agent.pk).update(**fields)
            names.add(name)
        return team

    return publish


@pytest.fixture
def connect(publish, connections, old_client_port):
    """`connect(binding, agent)` is a new caller of that agent."""

    def connect(binding, agent="probe", *, headers=None, extra_headers=None, **fields):
        team = publish(agent, **fields)
        if headers is None:
            headers = {"X-API-Key": team.add_caller(secrets.token_hex(8))[1], **(extra_headers or {})}
        if binding == "0.3":
            return OldCaller(team.url(agent), headers, old_client_port)
        return CurrentCaller(team.url(agent), headers, binding, connections)

    return connect


@pytest.fixture(params=[*BINDINGS, "0.3"])
def binding(request):
    return request.param


@pytest.fixture
def caller(connect, binding):
    return connect(binding)


@pytest.fixture
def plain(connect):
    """A caller of the probe who sees what is on the wire."""
    caller = connect("JSONRPC")
    return Client(caller.url, headers=caller.headers)
