import ssl

import msgspec
import pytest
from celery.backends.base import DisabledBackend
from django.test import override_settings

from hall_tasks.broker import celery_app
from hall_tasks.courier import in_parcels
from hall_tasks.store.rows import Entry
from tests.harness import artifact_text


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


def test_a_burst_of_events_goes_out_whole_in_messages_of_under_a_megabyte():
    entries = [Entry("task", seq, "chunk", "key", "🙂" * size) for seq, size in enumerate([65_536, 1, 50_000] * 20)]
    parcels = list(in_parcels(entries))
    assert [entry for parcel in parcels for entry in parcel] == entries
    assert max(len(msgspec.msgpack.encode(parcel)) for parcel in parcels) < 1_000_000


def test_another_applications_celery_variables_are_ignored(monkeypatch):
    for name in ("CELERY_BROKER_URL", "CELERY_BROKER_READ_URL", "CELERY_BROKER_WRITE_URL"):
        monkeypatch.setenv(name, "memory://")
    monkeypatch.setenv("CELERY_RESULT_BACKEND", "django-db")
    with override_settings(REDIS_URL="redis://localhost/3"):
        app = celery_app.__wrapped__()
    for connection in (app.connection_for_read(), app.connection_for_write()):
        assert (connection.transport_cls, connection.virtual_host) == ("redis", "3")
    assert isinstance(app.backend, DisabledBackend)


async def test_a_skills_shared_task_goes_to_its_own_celery_application(team):
    team.publish("own-celery")
    assert artifact_text(await team.client("own-celery").send("go")) == "billing"
