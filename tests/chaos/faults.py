"""Seeded faults. Each is mended after a moment, while others may be in force."""

import asyncio
import random
from collections import Counter


class Faults:
    def __init__(self, cluster, seed, lease):
        self.cluster = cluster
        self.random = random.Random(seed)
        self.lease = lease
        self.count = Counter()

    def plan(self, number):
        """Every kind once, then at random."""
        kinds = [
            *((self.kill, role) for role in ("worker", "web", "sweeper", "webhooks", "valkey", "postgres")),
            *((self.freeze, role) for role in ("worker", "web", "webhooks")),
            *((self.terminate, role) for role in ("worker", "postgres")),
            (self.flush, "valkey"),
        ]
        self.random.shuffle(kinds)
        more = self.random.choices([*kinds, (self.kill, "worker"), (self.freeze, "worker")], k=number)
        return [
            (fault, self.random.choice([n for n in self.cluster.children if n.partition("-")[0] == role]))
            for fault, role in (kinds + more)[:number]
        ]

    async def inflict(self, number, seconds_apart):
        busy = {name: asyncio.Lock() for name in self.cluster.children}

        async def strike(fault, name, seconds):
            try:
                await fault(name, seconds)
                self.count[f"{fault.__name__} {name.partition('-')[0]}"] += 1
            finally:
                busy[name].release()

        async with asyncio.TaskGroup() as strikes:
            for fault, name in self.plan(number):
                await asyncio.sleep(self.random.uniform(0.5, 1.5) * seconds_apart)
                await busy[name].acquire()
                strikes.create_task(strike(fault, name, self.random.uniform(0.1, 2)))

    async def kill(self, name, seconds):
        await self._stop_and_start(self.cluster.kill, name, seconds)

    async def terminate(self, name, seconds):
        await self._stop_and_start(self.cluster.terminate, name, seconds)

    async def freeze(self, name, seconds):
        self.cluster.freeze(name)
        await asyncio.sleep(self.lease + seconds)
        self.cluster.thaw(name)

    async def flush(self, name, seconds):
        await asyncio.to_thread(self.cluster.flush_valkey)

    async def _stop_and_start(self, stop, name, seconds):
        await asyncio.to_thread(stop, name)
        await asyncio.sleep(seconds)
        await asyncio.to_thread(self.cluster.revive, name)
