import json
import os
import re
import signal
import socket
import stat
import subprocess

import httpx
import psutil
import pytest

from tests.harness import Up, artifact_text, eventually, free_port, run_agenthall, wait_until

GREETER = '''
from agenthall import Agent, Context

agent = Agent("greeter", description="Greets.")


@agent.skill()
async def greet(ctx: Context) -> str:
    """Say hello."""
    return f"Hello, {ctx.text}"
'''


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A private folder outside the checkout, too deep for a socket and oddly named, with an agent in it."""
    folder = tmp_path_factory.mktemp("home") / "Zoë's agents 100%" / ("deep" * 25)
    folder.mkdir(mode=0o700, parents=True)
    (folder / "my_agent.py").write_text(GREETER)
    return folder


@pytest.fixture(scope="module")
def _first_up(home):
    with Up(home / ".agenthall", "my_agent.py", "--reload", cwd=home) as up:
        yield up


@pytest.fixture
def up(_first_up):
    """`agenthall up my_agent.py --reload`, from a first start."""
    return _first_up if _first_up.child.running else _first_up.start()


def living(processes):
    return [process for process in processes if process.is_running() and process.status() != psutil.STATUS_ZOMBIE]


def family(up):
    return psutil.Process(up.child.process.pid).children(recursive=True)


async def greeting(up):
    return artifact_text(await up.client("default/greeter").send("Ada"))


def refusal(*arguments, **options):
    result = run_agenthall(*arguments, **options)
    assert result.returncode == 1
    [sentence] = result.stderr.splitlines()
    return sentence


def test_the_printed_curl_line_works_when_pasted(up):
    line = re.findall(r"^curl .*", up.log("up"), re.MULTILINE)[-1]
    task = json.loads(subprocess.run(line, shell=True, capture_output=True, check=True).stdout)["result"]["task"]
    assert artifact_text(task) == "Hello, hello"


def test_credentials_are_generated_and_private(up, home):
    assert up.credentials["url"] == up.url
    assert (list(up.credentials["users"]), list(up.credentials["api_keys"])) == (["admin"], ["default/app"])
    assert up.password("admin") in up.log("up")
    modes = {path: stat.S_IMODE(path.stat().st_mode) for path in (up.data.credentials, up.data.secrets, home)}
    assert modes == {up.data.credentials: 0o600, up.data.secrets: 0o600, home: 0o700}


def test_the_database_is_durable_and_off_the_network(up):
    shown = {name: up.sql(f"SHOW {name}")[0][0] for name in ("fsync", "synchronous_commit", "listen_addresses")}
    assert shown == {"fsync": "on", "synchronous_commit": "on", "listen_addresses": ""}


def test_a_command_beside_it_needs_no_variables(up, home):
    code = f"""
from django.conf import settings
from django.contrib.auth import authenticate
print(authenticate(username="admin", password="{up.password("admin")}").is_superuser, settings.PUBLIC_URL)
print(*settings.AGENTS)
"""
    result = run_agenthall("shell", "--no-imports", "-c", code, cwd=home)
    assert result.stdout.splitlines() == [f"True {up.url}", str(home / "my_agent.py")], result.stderr


def test_probes_answer_whatever_the_host_and_static_files_are_served(up):
    for path in ("/healthz", "/readyz"):
        assert httpx.get(up.url + path, headers={"Host": "10.1.2.3"}, timeout=60).status_code == 200
    assert httpx.get(f"{up.url}/static/admin/css/base.css", timeout=60).headers["Content-Type"].startswith("text/css")


async def test_a_second_up_is_refused_and_harms_nothing(up, home):
    assert "already running" in refusal("up", "--port", free_port(), cwd=home)
    assert up.data.environment.exists()
    assert await greeting(up) == "Hello, Ada"


@pytest.mark.parametrize("offset", [0, 1])
def test_a_port_in_use_is_named(tmp_path, offset):
    port = free_port()
    with socket.create_server(("127.0.0.1", port + offset)):
        assert f"port {port + offset} " in refusal("up", "--port", port, cwd=tmp_path)


async def test_killed_children_are_started_again(up):
    before = up.pids()
    for pid in before.values():
        os.kill(pid, signal.SIGKILL)
    await eventually(lambda: set(up.pids().values()).isdisjoint(before.values()) and up.is_ready(), 120)
    assert await greeting(up) == "Hello, Ada"


async def test_an_edit_is_published_and_a_broken_one_changes_nothing(up, home):
    (home / "my_agent.py").write_text(GREETER + "oops(")
    await eventually(lambda: "Waiting for the next edit" in up.log("up"))
    assert await greeting(up) == "Hello, Ada"

    welcomes = up.log("up").count("is ready at")
    (home / "my_agent.py").write_text(GREETER.replace('f"Hello, {ctx.text}"', 'f"Hello, {ctx.text.title()}"'))
    await eventually(lambda: up.log("up").count("is ready at") > welcomes, 120)
    assert artifact_text(await up.client("default/greeter").send("ada")) == "Hello, Ada"


async def test_killing_up_leaves_no_orphans_and_loses_nothing(up):
    credentials, processes = up.credentials, family(up)
    task = await up.client("default/greeter").send("Ada")
    up.child.send(signal.SIGKILL)
    up.child.wait()
    if psutil.LINUX:  # elsewhere the next start ends them
        wait_until(lambda: not living(processes))
    up.start()
    assert not living(processes)
    assert up.credentials == credentials
    assert await up.client("default/greeter").get(task["id"]) == task


def test_sigterm_stops_everything(up):
    processes = family(up)
    up.child.send(signal.SIGTERM)
    up.child.wait(60)
    assert up.child.exit_code == 0
    assert not living(processes)


def test_a_broken_agent_file_gets_one_sentence(_first_up, home):
    _first_up.stop()
    (home / "broken.py").write_text("import agenthall\nimport missing_library\n")
    sentence = refusal("up", "broken.py", "--port", free_port(), cwd=home)
    assert "broken.py" in sentence and "line 2" in sentence and "missing_library" in sentence


def test_an_outside_database_that_is_down_gets_one_sentence(tmp_path):
    variables = {"DATABASE_URL": "postgresql://me@%2Fnowhere/db"}
    assert "Cannot use DATABASE_URL" in refusal("up", "--port", free_port(), cwd=tmp_path, env=variables)
