"""Addresses, templates and static files."""

import os
from pathlib import Path

PUBLIC_URL = os.environ.get("AGENTHALL_PUBLIC_URL", "http://127.0.0.1:8000").rstrip("/")
ALLOWED_HOSTS = ["127.0.0.1", "localhost"]

USE_TZ = True
TIME_ZONE = "UTC"
STATIC_URL = "/static/"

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
