import httpx
import pytest

from tests.delivery.receivers import receiving


@pytest.fixture
async def receiver():
    async with receiving() as receiver:
        yield receiver


@pytest.fixture(scope="session")
def crew(hall, new_team):
    """One tenant for all these tests, because publishing takes a while."""
    team = new_team()
    team.publish("probe")
    team.publish("clerk")
    return team


@pytest.fixture
async def http():
    async with httpx.AsyncClient(trust_env=False, timeout=60) as http:
        yield http
