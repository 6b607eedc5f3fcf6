"""Where the database, the broker and our files are."""

import os
from pathlib import Path

import dj_database_url
import django_stubs_ext

django_stubs_ext.monkeypatch()

DATA_DIR = Path(os.environ.get("AGENTHALL_DATA_DIR", ".agenthall")).resolve()
SECRET_KEY = os.environ.get("AGENTHALL_SECRET_KEY", "")

DATABASES = {"default": dj_database_url.config(default="postgresql:///agenthall", conn_health_checks=True)}
DATABASES["default"]["OPTIONS"] = {
    "connect_timeout": 3,
    "prepare_threshold": 2,
    # Short waits, so that an outage is a quick retryable error and its end is noticed at once.
    "pool": {"min_size": 0, "max_size": 24, "timeout": 5, "reconnect_timeout": 2, "max_idle": 60},
    **DATABASES["default"].get("OPTIONS", {}),
}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

REDIS_URL = os.environ.get("REDIS_URL", "redis://127.0.0.1:6379/0")
CHANNEL_LAYERS = {
    "default": {
        # The core layer drops messages past its capacity. This one loses them only with Redis; readers recover.
        "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
        "CONFIG": {"hosts": [REDIS_URL]},
    }
}
