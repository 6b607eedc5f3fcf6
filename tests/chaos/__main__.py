"""Mixed load on two of every process while seeded faults strike, then an audit from outside."""

import argparse
import asyncio
import logging
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

import django

from hall_platform.refusals import Unavailable
from tests.chaos.audit import WITNESS, violations
from tests.chaos.faults import Faults
from tests.chaos.load import FINAL, Load, decide_approvals
from tests.harness import Cluster, eventually
from tests.harness.installation import clean_environment
from tests.harness.services import scratch

LEASE_SECONDS = 3


async def approve_for_ever(load):
    from hall_platform.database import in_database

    while True:
        with suppress(Unavailable):
            await in_database(decide_approvals, load.random.choice)
        await asyncio.sleep(0.2)


async def run(cluster, options, effects):
    faults = Faults(cluster, options.seed, LEASE_SECONDS)
    async with Load(cluster, options.seed) as load:
        approver = asyncio.create_task(approve_for_ever(load))
        callers = asyncio.gather(*(load.run_caller() for _ in range(options.callers)))
        await faults.inflict(options.faults, options.seconds_apart)

        def webhooks_have_ended():
            expected = (load.webhooks[task_id] for task_id, seen in load.tasks.items() if seen.has_webhook)
            return all(
                any(e.get("statusUpdate", {}).get("status", {}).get("state") in FINAL for _, e in got)
                for got in expected
            )

        with suppress(TimeoutError, AssertionError):  # the audit names whatever is still missing
            await eventually(lambda: len(load.tasks) >= options.tasks, options.patience + options.tasks / 10)
            load.stopping = True
            await asyncio.wait_for(callers, options.patience)
            await eventually(webhooks_have_ended, options.patience)
        callers.cancel()
        approver.cancel()
        found = list(violations(cluster, load, effects))
    found += [f"{name} ended by itself" for name, child in cluster.children.items() if not child.running]
    if len(load.tasks) < options.tasks:
        found.append(f"only {len(load.tasks)} tasks were accepted")
    ((repeated,),) = cluster.sql("SELECT count(*) FROM tasks_journalrecord WHERE tries > 1")
    print(", ".join(f"{count} {name}" for name, count in sorted(faults.count.items())))
    print(f"{len(load.tasks)} tasks, {faults.count.total()} faults, {sum(map(len, load.webhooks.values()))} webhooks")
    print(f"{repeated} steps were cut off and tried again under the same key")
    return found


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.chaos", description=__doc__)
    parser.add_argument("--tasks", type=int, default=10_000, help="at least this many")
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--callers", type=int, default=200)
    parser.add_argument("--seconds-apart", type=float, default=2.0)
    parser.add_argument("--patience", type=float, default=180, help="seconds for tasks to end after the last fault")
    parser.add_argument("--without-attempt-check", action="store_true", help="break the product, to test the audit")
    parser.add_argument("--logs", action="store_true", help="print what the processes logged")
    options = parser.parse_args()

    effects = scratch() / "effects"
    effects.touch()
    env = {"AGENTHALL_LEASE_SECONDS": str(LEASE_SECONDS), "CHAOS_EFFECTS": str(effects)}
    env |= {"CHAOS_WITHOUT_ATTEMPT_CHECK": "1"} if options.without_attempt_check else {}
    agents = [Path(__file__).with_name("agent.py")]
    began = time.monotonic()
    with Cluster(web=2, worker=2, sweeper=2, webhooks=2, agents=agents, env=env) as cluster:
        cluster.sql(WITNESS)
        for name in os.environ.keys() - clean_environment().keys():
            del os.environ[name]
        os.environ.update(cluster.env, DJANGO_SETTINGS_MODULE="hall_console.settings")
        django.setup()
        logging.disable(logging.ERROR)
        found = asyncio.run(run(cluster, options, effects))
        if options.logs:
            print(cluster.log())
    print(*found[:20], f"{len(found)} violations in {time.monotonic() - began:.0f} s", sep="\n")
    sys.exit(bool(found))


main()
