import ssl

import pytest
from django.test import override_settings

from hall_tasks.broker import celery_app


@pytest.mark.parametrize(
    ("url", "options"),
    [
        ("rediss://localhost/0", {"ssl_cert_reqs": ssl.CERT_REQUIRED}),
        ("rediss://localhost/0?ssl_ca_certs=ca.pem", {"ssl_ca_certs": "ca.pem"}),
        ("redis://localhost/0", None),
        ("unix:///run/redis.sock", None),
    ],
)
def test_the_broker_checks_certificates_unless_its_address_says_otherwise(url, options):
    with override_settings(REDIS_URL=url):
        assert (celery_app.__wrapped__().connection_for_write().ssl or None) == options
