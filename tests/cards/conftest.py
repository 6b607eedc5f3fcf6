import httpx
import pytest


@pytest.fixture
async def http():
    async with httpx.AsyncClient(timeout=60, trust_env=False) as client:
        yield client
