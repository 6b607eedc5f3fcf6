import pytest

from tests.delivery.receivers import receiving


@pytest.fixture
async def receiver():
    async with receiving() as receiver:
        yield receiver


@pytest.fixture(scope="module")
def crew(hall, new_team):
    """One tenant with the probe for a whole module, because publishing takes a while."""
    team = new_team()
    team.publish("probe")
    return team
