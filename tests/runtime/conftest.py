import pytest

from tests.harness import Cluster
from tests.runtime.lab import LAB


@pytest.fixture(scope="package")
def _cluster():
    with Cluster(web=2, worker=2, agents=[LAB], env={"AGENTHALL_LEASE_SECONDS": "3"}) as cluster:
        yield cluster


@pytest.fixture
def cluster(_cluster):
    """Two web processes and two workers, all running when a test begins."""
    for name, child in _cluster.children.items():
        if not child.running:
            _cluster.revive(name)
    return _cluster
