"""Addresses, templates and static files."""

import os
from pathlib import Path
from urllib.parse import urlsplit

LISTEN_HOST = os.environ.get("AGENTHALL_HOST", "127.0.0.1")
PORT = int(os.environ.get("AGENTHALL_PORT", "8000"))
GRPC_PORT = int(os.environ.get("AGENTHALL_GRPC_PORT", PORT + 1))

PUBLIC_URL = os.environ.get("AGENTHALL_PUBLIC_URL", f"http://127.0.0.1:{PORT}").rstrip("/")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", urlsplit(PUBLIC_URL).hostname or ""]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]

USE_TZ = True
TIME_ZONE = "UTC"

_source_root = Path(__file__).resolve().parents[2]
# A checkout keeps the pages beside the source roots; a wheel installs them beside the packages.
TEMPLATE_DIR = _source_root.parent / "templates" if _source_root.name == "platform" else _source_root / "hall_templates"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [TEMPLATE_DIR],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [TEMPLATE_DIR / "static"]
SERVESTATIC_USE_FINDERS = True  # served from where they are installed, with no collectstatic step
