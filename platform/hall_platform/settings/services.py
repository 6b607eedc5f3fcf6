"""Where the database, the broker and our files are."""

import os

import dj_database_url
import django_stubs_ext
from django.core.exceptions import ImproperlyConfigured

from hall_platform.embedded.datadir import DataDir

django_stubs_ext.monkeypatch()

_data = DataDir.current()
DATA_DIR = _data.path
SECRET_KEY = os.environ.get("AGENTHALL_SECRET_KEY", "")

DATABASE_URL = os.environ.get("DATABASE_URL") or _data.database_url
if not DATABASE_URL.startswith(("postgres://", "postgresql://")):
    raise ImproperlyConfigured("DATABASE_URL takes a PostgreSQL address, such as postgresql://user:password@host/name.")
DATABASES = {"default": dj_database_url.parse(DATABASE_URL, conn_health_checks=True)}
DATABASES["default"]["OPTIONS"] = {
    "connect_timeout": 3,
    "prepare_threshold": 2,
    # Short waits, so that an outage is a quick retryable error and its end is noticed at once.
    "pool": {"min_size": 0, "max_size": 24, "timeout": 5, "reconnect_timeout": 2, "max_idle": 10},
    **DATABASES["default"].get("OPTIONS", {}),
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = os.environ.get("REDIS_URL") or _data.redis_url
if not REDIS_URL.startswith(("redis://", "rediss://", "unix://")):
    raise ImproperlyConfigured("REDIS_URL takes an address that starts with redis://, rediss:// or unix://.")
CHANNEL_LAYERS = {
    "default": {
        # The core layer drops messages past its capacity. This one loses them only with Redis; readers recover.
        "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
        "CONFIG": {"hosts": [REDIS_URL]},
    }
}
