import logging
import os
import sys
from typing import NoReturn

from django.conf import settings

from hall_tasks.telemetry import tally


def leave() -> NoReturn:
    """Ends the process without waiting for its threads, once its last counts, spans and log lines are out."""
    tally.send()
    if settings.TRACING:
        from hall_platform.telemetry.exporting import provider

        provider.shutdown()
    logging.shutdown()
    sys.stdout.flush()
    os._exit(0)
