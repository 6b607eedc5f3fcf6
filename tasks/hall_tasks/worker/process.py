"""The Celery worker. Its jobs claim batches of tasks, and hand them to the runner's event loop."""

import os
import threading
import warnings
from collections.abc import Collection

from celery import current_app, signals
from celery.exceptions import SecurityWarning

from hall_agents.catalog.installed import installed_agents
from hall_platform.memory import settle_memory
from hall_tasks import broker
from hall_tasks.readiness import announce_worker
from hall_tasks.worker.runner import Runner
from hall_tasks.worker.suspects import Quarantine


def run_worker(queues: Collection[str]) -> None:
    installed_agents()
    make_skills_app_default = current_app.set_default
    runner, quarantine = Runner(queues), Quarantine(queues)
    app = broker.celery_app()

    @app.task(name=broker.CLAIM_JOB)
    def claim(agent_ids: list[int]) -> None:
        runner.claim(agent_ids)

    @app.task(name=broker.CANCELS_JOB)
    def tell_of_cancels(task_ids: list[str]) -> None:
        runner.tell_of_cancels(task_ids)

    @app.task(name=broker.SUSPECTS_JOB)
    def claim_suspects() -> None:
        quarantine.open_one()

    @signals.worker_ready.connect(weak=False)
    def ready(**_: object) -> None:
        settle_memory()
        threading.Thread(target=announce_worker, daemon=True).start()

    signals.setup_logging.connect(lambda **_: None, weak=False)  # Django's settings stand
    warnings.filterwarnings("ignore", category=SecurityWarning)  # about root, where pickle is the danger; jobs are JSON
    # Celery has no asyncio pool. A job only claims, which is quick, so it runs in the consumer's own thread.
    worker = app.Worker(
        pool="solo",
        concurrency=1,
        queues=[broker.queue_name(queue) for queue in queues],
        hostname=f"agenthall-{os.getpid()}",
        quiet=True,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    make_skills_app_default()  # or a skill's `shared_task` would go to our broker, where nothing takes it
    try:
        worker.start()
    finally:
        quarantine.stop()
        runner.stop()
        quarantine.wait()
