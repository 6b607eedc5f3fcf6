"""A PostgreSQL that holds the published demo, and a Valkey."""

import atexit
import fcntl
import functools
import os
import shutil
import tempfile
from pathlib import Path

from hall_console.launch.environment import generate_secrets
from hall_platform.embedded.datadir import DataDir
from hall_platform.embedded.servers import Postgres, Valkey, start_server
from tests.harness.installation import Up


@functools.cache
def scratch():
    """A folder that goes when this process does."""
    folder = Path(tempfile.mkdtemp(prefix="hall-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@functools.cache
def template():
    """Copying a data folder is many times quicker than making one. The copies share its secrets.

    The processes that this one starts, such as pytest's workers, use the same template.
    """
    data = DataDir(os.environ.setdefault("HARNESS_TEMPLATE", str(scratch() / "template")))
    data.create()
    generate_secrets(data, given={})
    return data


def _filled_template():
    data = template()
    filled = data.path.with_suffix(".filled")
    with data.path.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not filled.exists():
            with Up(data.path, "--demo") as up:
                assert "takes no new tasks" not in up.log("up"), up.log("up")
            filled.touch()
    return data


def copy_template(folder):
    """Gives `folder` the state that a first `up --demo` leaves."""
    shutil.copytree(_filled_template().path, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.log"))
    return DataDir(folder)


def start_services(folder):
    """Returns the running (PostgreSQL, Valkey) of a new copy."""
    data = copy_template(folder)
    servers = Postgres(data), Valkey(data)
    for server in servers:
        start_server(server)
    return servers
