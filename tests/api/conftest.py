import pytest

from tests.api.stocked import Stocked


@pytest.fixture(scope="session")
async def stocked(hall, new_team):
    return await Stocked(new_team()).fill()
