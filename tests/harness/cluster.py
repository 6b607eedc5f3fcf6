"""Single roles on a database and a Valkey of their own, for breaking things."""

import shutil
import signal
import tempfile

import redis

from hall_platform.embedded.servers import start_server
from tests.harness.installation import Installation, free_port, status_of
from tests.harness.services import scratch, start_services

GATE_ROLES = ["grpc", "webhooks"]


class Cluster(Installation):
    """`with Cluster(web=2, worker=2, agents=[FILE], env={…}) as cluster:`

    The demo is published, and the agents of `agents` in tenant `default`. Each keyword names a command and how many
    to run; the processes are called "web-1", "worker-2" and so on, beside "postgres" and "valkey". `url` is web-1's.
    Nothing is started again unless you ask.
    """

    def __init__(self, *, agents=(), env=None, server="uvicorn", **roles):
        super().__init__(tempfile.mkdtemp(dir=scratch()), env=env)
        self.agents = [str(agent) for agent in agents]
        defaults = {
            "AGENTHALL_PORT": str(self.port),
            "AGENTHALL_AGENTS": ",".join(self.agents),
            "AGENTHALL_OUTBOUND_ALLOW": "127.0.0.1/32",
        }
        self.env = defaults | self.env
        self.server = server
        self.roles = {"web": 1, "worker": 1, "sweeper": 1} | roles
        self.children = {}
        self.urls = {}

    def start(self):
        self.children = {server.name: server for server in start_services(self.data.path)}
        for role, count in self.roles.items():
            for _ in range(count):
                self.add(role, wait=False)
        prepare = self._child("prepare", "prepare", "--demo", *self.agents)
        prepare.start()
        # The gate tests all that a card declares, so the roles that were not asked for run until it is done.
        missing = [f"--role={role}" for role in GATE_ROLES if not self.roles.get(role)]
        stand_ins = [self._child("stand-ins", "background", *missing)] if missing else []
        try:
            for child in stand_ins:
                child.start()
            self._await(self.data.migrated.exists, prepare)
            self.data.migrated.unlink()
            self._await(lambda: prepare.exit_code == 0, prepare, *stand_ins, *self.children.values())
        finally:
            for child in stand_ins:
                child.stop()
        for name in self.urls:
            self._await_web(name)
        return self

    def stop(self):
        for name in reversed(self.children):
            self.thaw(name)
            if name == "postgres":
                self.children[name].send(signal.SIGQUIT)  # it ends its backends and frees its shared memory
                self.children[name].wait(30)
            self.kill(name)
        self.data.unlink_sockets()
        shutil.rmtree(self.data.path, ignore_errors=True)

    def add(self, role, *arguments, env=None, wait=True):
        """Starts one more process, and returns its name."""
        name = f"{role}-{sum(other.startswith(f'{role}-') for other in self.children) + 1}"
        if role == "web":
            port = free_port() if self.urls else self.port
            self.urls[name] = f"http://127.0.0.1:{port}"
            arguments = ("--port", port, "--server", self.server, *arguments)
        self.children[name] = self._child(name, role, *arguments, env=env)
        self.revive(name, wait=wait)
        return name

    def pid(self, name):
        return self.children[name].process.pid

    def kill(self, name):
        """`kill -9`."""
        self.children[name].kill()

    def terminate(self, name):
        """Stops it gracefully, and waits for that."""
        self.children[name].stop()

    def freeze(self, name):
        self.children[name].send(signal.SIGSTOP)

    def thaw(self, name):
        self.children[name].send(signal.SIGCONT)

    def revive(self, name, wait=True):
        """Starts a process that has ended. Waits for a server or a web process to take connections."""
        child = self.children[name]
        assert not child.running, f"{name} is running"
        if name in ("postgres", "valkey"):
            start_server(child)
        else:
            child.start()
        if wait and name in self.urls:
            self._await_web(name)

    def restart(self, *names, graceful=False):
        """Ends them all (by default, every process), then starts them all."""
        names = [name for name in self.children if name in names or not names]
        for name in reversed(names):
            (self.terminate if graceful else self.kill)(name)
        for name in names:
            self.revive(name, wait=False)
        for name in self.urls.keys() & names:
            self._await_web(name)

    def flush_valkey(self):
        with redis.Redis.from_url(self.data.redis_url) as valkey:
            valkey.flushall()

    def _await_web(self, name):
        self._await(lambda: status_of(f"{self.urls[name]}/healthz") == 200, self.children[name])
