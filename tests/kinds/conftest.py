import pytest

from tests.kinds.servers import ModelServer, Shop


@pytest.fixture(scope="session")
async def model():
    async with ModelServer().running() as server:
        yield server


@pytest.fixture(scope="session")
async def _shop():
    async with Shop().running() as server:
        yield server


@pytest.fixture
def shop(_shop):
    _shop.ran.clear()
    return _shop
