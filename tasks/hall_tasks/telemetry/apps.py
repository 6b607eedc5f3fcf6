import logging
from importlib import import_module

from django.apps import AppConfig
from django.conf import settings


class TelemetryConfig(AppConfig):
    name = "hall_tasks.telemetry"

    def ready(self) -> None:
        logging.captureWarnings(True)
        if settings.TRACING:
            import_module("hall_platform.telemetry.exporting")  # now, and not on an event loop
