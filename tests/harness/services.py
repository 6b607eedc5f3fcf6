"""A migrated PostgreSQL with the demo cast, and a Valkey."""

import atexit
import functools
import shutil
import tempfile
from pathlib import Path

from hall_console.launch.environment import generate_secrets
from hall_platform.embedded.datadir import DataDir
from hall_platform.embedded.servers import Postgres, Valkey, start_server
from tests.harness.installation import Installation

SET_UP = """
from django.core.management import call_command
from hall_console.launch.cast import DEFAULT, DEMO, seed
call_command("migrate", verbosity=0)
seed([DEFAULT, *DEMO])
"""


@functools.cache
def scratch():
    """A folder that goes when this process does."""
    folder = Path(tempfile.mkdtemp(prefix="hall-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder


@functools.cache
def template():
    """Copying a data folder is many times quicker than making one. The copies share its secrets."""
    data = DataDir(scratch() / "template")
    data.create()
    generate_secrets(data, given={})
    return data


@functools.cache
def _filled_template():
    servers = _start(template())
    try:
        Installation(template().path).python(SET_UP)
    finally:
        for server in servers:
            server.stop()
    return template()


def copy_template(folder):
    """Gives `folder` the state that a first `up --demo` reaches before it publishes agents."""
    shutil.copytree(_filled_template().path, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.log"))
    return DataDir(folder)


def start_services(folder):
    """Returns the running (PostgreSQL, Valkey) of a new copy."""
    return _start(copy_template(folder))


def _start(data):
    servers = Postgres(data), Valkey(data)
    for server in servers:
        start_server(server)
    return servers
