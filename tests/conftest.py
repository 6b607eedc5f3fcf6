"""The fixtures that all tests share.

This process, and the `hall` if a test asks for it, use one database for the whole run. Nothing is rolled back, so a
test makes a tenant of its own with `team`. A test that breaks a process or a service uses a `Cluster` instead.
"""

import os
import threading

import django
import pytest
from xdist.scheduler import LoadScopeScheduling

from hall_platform.embedded.datadir import DataDir, read_json
from hall_platform.memory import collect_rarely
from tests.harness import TEST_AGENTS, Up, free_port
from tests.harness.browsing import chromium, profile
from tests.harness.installation import clean_environment
from tests.harness.services import scratch, start_services, template

DATA = DataDir(scratch() / "hall")
PORT = free_port()
ENVIRONMENT = {
    **read_json(template().secrets),
    "DATABASE_URL": DATA.database_url,
    "REDIS_URL": DATA.redis_url,
    "AGENTHALL_DATA_DIR": str(DATA.path),
    "AGENTHALL_PORT": str(PORT),
    "AGENTHALL_AGENTS": ",".join(TEST_AGENTS),
    "AGENTHALL_OUTBOUND_ALLOW": "127.0.0.1/32",
    "AGENTHALL_TRUSTED_PROXIES": "127.0.0.2/32",
    "AGENTHALL_WORKER_GRACE_SECONDS": "1",
}

# These start first, so that the workers finish together.
SLOWEST_FOLDERS = ["web", "ops", "cards", "runtime", "protocol", "kinds", "approvals", "delivery", "identity", "chaos"]

for name in os.environ.keys() - clean_environment().keys():
    del os.environ[name]
os.environ.update(ENVIRONMENT, DJANGO_SETTINGS_MODULE="hall_console.settings", DJANGO_ALLOW_ASYNC_UNSAFE="1")
collect_rarely()
django.setup()
# Django would give each async test and task a connection of its own, which nothing would return to the pool.
django.db.connections._connections = threading.local()


@pytest.fixture(scope="session")
def database():
    """PostgreSQL, holding the published demo, and Valkey. It starts none of our processes."""
    servers = start_services(DATA.path)
    yield
    django.db.connection.close_pool()
    for server in servers:
        server.stop()


@pytest.fixture(autouse=True)
def _return_connections():
    yield
    django.db.connections.close_all()


@pytest.fixture(scope="session")
def hall(database):
    """A running `agenthall up --demo`, with every agent in tests/agents installed."""
    with Up(DATA.path, "--demo", port=PORT, env=ENVIRONMENT) as up:
        yield up


@pytest.fixture(scope="session")
def new_team(database):
    """Makes a `Team` when called. Ask for `hall` too before you publish or call agents."""
    from tests.harness.teams import Team

    return Team


@pytest.fixture
def team(hall, new_team):
    return new_team()


@pytest.fixture(scope="session")
async def browser():
    async with chromium() as browser:
        yield browser


@pytest.fixture
async def page(browser):
    async with profile(browser) as context:
        yield await context.new_page()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """Shows, under a failure, what the hall logged meanwhile."""
    hall = item.funcargs.get("hall")
    before = len(hall.log("up")) if hall else 0
    try:
        return (yield)
    finally:
        if hall:
            item.add_report_section("call", "hall log", hall.log("up")[before:])


def folder_of(nodeid):
    return nodeid.split("/")[1]


class FolderScheduling(LoadScopeScheduling):
    """The tests of a folder share servers and tenants, so one worker runs them all."""

    def _split_scope(self, nodeid):
        return folder_of(nodeid)


def pytest_xdist_make_scheduler(config, log):
    config.option.loadscopereorder = False
    return FolderScheduling(config, log)


def pytest_collection_modifyitems(items):
    places = {folder: place for place, folder in enumerate(SLOWEST_FOLDERS)}
    items.sort(key=lambda item: places.get(folder_of(item.nodeid), len(places)))
