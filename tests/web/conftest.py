import pytest


@pytest.fixture(scope="session")
async def furnished(hall, new_team):
    """Shared, so add to it but take nothing away."""
    from tests.web.furnishing import furnish

    return await furnish(new_team())
