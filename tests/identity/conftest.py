import pytest
from django.core.cache import cache

from hall_platform.people.actions import create_user
from tests.identity.support import unique


@pytest.fixture
def quiet_team(new_team):
    """A tenant with no running platform, for tests that stay in this process."""
    return new_team()


@pytest.fixture
def operator(database):
    return create_user(None, unique("operator"), operator=True)


@pytest.fixture
def no_throttling_left_behind(database):
    """Every test signs in from the same address."""
    yield
    cache.clear()
