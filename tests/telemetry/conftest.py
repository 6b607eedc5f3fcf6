from pathlib import Path

import pytest

from tests.harness import Cluster
from tests.telemetry.collector import collecting


@pytest.fixture(scope="package")
def collector():
    with collecting() as collector:
        yield collector


@pytest.fixture(scope="package")
def cluster(collector):
    env = {
        "OTEL_EXPORTER_OTLP_ENDPOINT": collector.url,
        "OTEL_BSP_SCHEDULE_DELAY": "200",
        "AGENTHALL_METRICS_TOKEN": "for-prometheus",
        "AGENTHALL_LEASE_SECONDS": "4",
    }
    with Cluster(grpc=1, webhooks=1, agents=[Path(__file__).with_name("agent.py")], env=env) as cluster:
        yield cluster
