"""The web process: A2A endpoints on the Channels router, and Django for everything else."""

import os

from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hall_console.settings")
application = get_asgi_application()
