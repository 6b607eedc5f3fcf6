import pytest

from tests.approvals.office import Office


@pytest.fixture(scope="session")
def shared_office(hall, new_team):
    return Office(new_team())


@pytest.fixture
def office(shared_office):
    """Publishing takes a while, so tests that leave the members alone share a tenant."""
    return shared_office


@pytest.fixture
def own_office(team):
    return Office(team)
