"""Celery and Redis. They carry only hints, so losing either delays work and loses none."""

import functools
import ssl
from typing import Any

import redis
from celery import Celery
from django.conf import settings

CLAIM_JOB = "agenthall.claim"
SUSPECTS_JOB = "agenthall.claim_suspects"
CANCELS_JOB = "agenthall.tell_of_cancels"
TIMEOUTS = {"socket_timeout": 3, "socket_connect_timeout": 1}


def queue_name(queue: str) -> str:
    return f"agenthall.{queue}"


class _Celery(Celery):
    """Celery puts CELERY_BROKER_URL and its like, which may be another application's, before any setting."""

    def connection_for_read(self, url: str | None = None, **options: Any) -> Any:
        return super().connection_for_read(self.conf["redis_url"], **options)

    def connection_for_write(self, url: str | None = None, **options: Any) -> Any:
        return super().connection_for_write(self.conf["redis_url"], **options)


@functools.cache
def celery_app() -> Celery:
    url = settings.REDIS_URL.replace("unix://", "redis+socket://")
    if url.startswith("redis+socket://"):
        url = url.replace("?db=", "?virtual_host=")
    # Celery's Django fixup would close the database connection around every job.
    app = _Celery("agenthall", broker=url, fixups=[], set_as_current=False)
    app.backend_cls = "disabled"  # whatever CELERY_RESULT_BACKEND says
    app.conf.update(
        redis_url=url,
        # A job that is lost is sent again by the sweeper, so nothing is kept for redelivery.
        broker_transport_options={**TIMEOUTS, "ack_emulation": False, "priority_steps": [0], "max_retries": 0},
        # Left to itself, Kombu accepts any certificate. Options in the address take the place of these.
        broker_use_ssl=url.startswith("rediss://") and {"ssl_cert_reqs": ssl.CERT_REQUIRED},
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_channel_error_retry=True,
        task_ignore_result=True,
        task_publish_retry=False,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
        worker_prefetch_multiplier=0,
        worker_cancel_long_running_tasks_on_connection_loss=False,
    )
    return app


@functools.cache
def redis_client() -> redis.Redis:
    return redis.Redis.from_url(settings.REDIS_URL, **TIMEOUTS)


def send_job(job: str, queue: str, *args: object) -> None:
    celery_app().send_task(job, args, queue=queue_name(queue), ignore_result=True, argsrepr="", kwargsrepr="")
