"""Where large files are kept, and how they are handed out."""

import os
from importlib.util import find_spec
from typing import Any

from django.core.exceptions import ImproperlyConfigured

from hall_platform.embedded.datadir import DataDir
from hall_platform.variables import number

FILE_INLINE_BYTES = number("AGENTHALL_FILE_INLINE_BYTES", 256 * 1024)
FILE_LINK_SECONDS = number("AGENTHALL_FILE_LINK_SECONDS", 3600)


def _storage() -> dict[str, Any]:
    if bucket := os.environ.get("AGENTHALL_S3_BUCKET"):
        if not find_spec("storages"):
            raise ImproperlyConfigured("AGENTHALL_S3_BUCKET needs the extra: pip install 'agenthall[s3]'.")
        endpoint = os.environ.get("AGENTHALL_S3_ENDPOINT_URL") or None
        options = {"bucket_name": bucket, "endpoint_url": endpoint, "max_memory_size": 2**20}
        return {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}
    private = {"file_permissions_mode": 0o600, "directory_permissions_mode": 0o700}
    return {
        "BACKEND": "hall_platform.storage.FolderStorage",
        "OPTIONS": {"location": DataDir.current().files, "allow_overwrite": True, **private},
    }


STORAGES = {"default": _storage(), "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"}}
