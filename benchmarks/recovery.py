"""How soon a killed worker's task runs again, and a cancel reaches a running skill, at the default settings."""

import os
import signal

from benchmarks.report import heading, medians, row
from benchmarks.scaling import milliseconds
from tests.harness import eventually
from tests.harness.services import scratch
from tests.runtime.lab import Run


async def recovery(hall):
    async def running():
        run = await Run(hall.client("default/lab"), scratch() / os.urandom(8).hex()).start("pay_twice")
        return run, await run.at_gate()

    async def resume():
        run, worker = await running()
        os.kill(worker, signal.SIGKILL)
        waited = await milliseconds(run.at_gate, 2)
        run.release()
        await run.until("completed")
        assert run.notes("paid ") == ["first", "second"]
        return waited

    async def cancel():
        run, _ = await running()

        async def until_stopped():
            await run.client.cancel(run.id)
            await eventually(lambda: "stopped" in run.notes())

        return await milliseconds(until_stopped)

    heading("From", "Until", "ms")
    row("`kill -9` of the worker", "the skill runs again", *await medians(resume))
    row("CancelTask", "the skill is stopped", *await medians(cancel))
