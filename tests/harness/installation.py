"""An Agenthall on a data folder, seen from outside."""

import os
import random
import socket
import subprocess
from pathlib import Path

import httpx
import psycopg

from hall_console.launch.roles import agenthall
from hall_platform.embedded.child import Child
from hall_platform.embedded.datadir import DataDir, read_json
from tests.harness.client import Client, trusted
from tests.harness.waiting import wait_until

ROOT = Path(__file__).resolve().parents[2]
TEST_AGENTS = sorted(str(path) for path in (ROOT / "tests/agents").glob("[!_]*.py"))
_reservations = []


def free_port():
    """A free port with a free one after it, below the range that outgoing connections draw from.

    Holding the UDP port of that number keeps any other call, in any process, from giving it out while it is not in use.
    """
    while True:
        port = random.SystemRandom().randrange(15000, 32000, 2)
        reservation = socket.socket(type=socket.SOCK_DGRAM)
        try:
            reservation.bind(("127.0.0.1", port))
            with socket.create_server(("127.0.0.1", port)), socket.create_server(("127.0.0.1", port + 1)):
                _reservations.append(reservation)
                return port
        except OSError:
            reservation.close()


def clean_environment():
    """This process's variables, without those that would point at another installation."""
    ours = ("AGENTHALL_", "DATABASE_URL", "REDIS_URL", "DJANGO_")
    kept = ("AGENTHALL_PROGRAMS_DIR", "AGENTHALL_CONDA_CHANNEL")
    return {name: value for name, value in os.environ.items() if name in kept or not name.startswith(ours)}


def run_agenthall(*arguments, env=None, **options):
    """Runs a command to its end, and returns the `CompletedProcess`."""
    environment = clean_environment() | (env or {})
    command = agenthall(*map(str, arguments))
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=200, **options)


def status_of(url):
    try:
        return httpx.get(url, verify=trusted(), trust_env=False, timeout=30).status_code
    except httpx.TransportError:
        return None


class Installation:
    def __init__(self, folder, port=None, env=None):
        self.data = DataDir(folder)
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.env = {"AGENTHALL_DATA_DIR": str(self.data.path), **(env or {})}

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.stop()
            raise

    def __exit__(self, *error):
        self.stop()

    @property
    def credentials(self):
        return read_json(self.data.credentials)

    def key(self, name="acme/app"):
        return self.credentials["api_keys"][name]

    def password(self, username):
        return self.credentials["users"][username]

    def client(self, agent="acme/probe", caller="app", url=None):
        return Client(f"{url or self.url}/a2a/{agent}", self.key(f"{agent.partition('/')[0]}/{caller}"))

    def run(self, *arguments, env=None):
        """Runs `agenthall …` on this installation, and returns its output."""
        result = run_agenthall(*arguments, env=self.env | (env or {}))
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    def python(self, code):
        """Runs code with Django set up on this installation, and returns what it prints."""
        return self.run("shell", "--no-imports", "-c", code)

    def sql(self, query, *parameters):
        with psycopg.connect(self.env.get("DATABASE_URL", self.data.database_url), autocommit=True) as connection:
            cursor = connection.execute(query, parameters or None)
            return cursor.fetchall() if cursor.description else None

    def log(self, name="*"):
        return "".join(path.read_text(errors="replace") for path in sorted(self.data.logs.glob(f"{name}.log")))

    def _child(self, name, *arguments, env=None, folder=None):
        self.data.create()
        environment = clean_environment() | self.env | (env or {})
        return Child(name, agenthall(*map(str, arguments)), environment, folder, self.data.logs / f"{name}.log")

    def _await(self, check, *children):
        def done():
            for child in children:
                assert not child.exit_code, f"{child.name} ended:\n{self.log(child.name)}"
            return check()

        wait_until(done, 150)


class Up(Installation):
    """`with Up(folder, "--demo") as hall:` is a real `agenthall up`. It can be stopped and started again."""

    def __init__(self, folder, *arguments, port=None, env=None, cwd=None):
        super().__init__(folder, port, env)
        self.child = self._child("up", "up", "--port", self.port, *arguments, folder=cwd)

    def start(self):
        welcomes = self.log("up").count("is ready at")
        self.child.start()
        self._await(lambda: self.log("up").count("is ready at") > welcomes, self.child)
        return self

    def stop(self):
        self.child.stop()

    def is_ready(self):
        return status_of(f"{self.url}/readyz") == 200

    def pids(self):
        """The process id of each child, by name."""
        return {name: child["pid"] for name, child in read_json(self.data.processes).items() if name != "prepare"}
