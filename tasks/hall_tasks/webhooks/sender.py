"""The webhooks role. Any number may run: Channels wakes them, and leases in the database share out the work."""

import asyncio
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from typing import Any

from django.conf import settings

from hall_platform.refusals import Unavailable
from hall_tasks.listening import listen
from hall_tasks.webhooks.cursors import GROUP
from hall_tasks.webhooks.delivering import Delivery
from hall_tasks.webhooks.leases import Room, Share, claim, record

# A delivery takes a slot, and one more for each so many bytes of its task, which bounds memory too.
_SLOTS, _BYTES_PER_SLOT = 4000, 2**17
_MOST_PER_CLAIM = _MOST_PER_URL = 128
_POLL_SECONDS, _RENEWAL_CHECK_SECONDS = 1, 0.5
_GRACE_SECONDS = 2


async def run() -> None:
    await Sender().run()


class Sender:
    def __init__(self) -> None:
        self._held: dict[Delivery, asyncio.Task[None]] = {}
        self._may_claim = asyncio.Event()
        self._may_record = asyncio.Event()

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as group:
                group.create_task(listen(GROUP, self._hear))
                group.create_task(self._keep_claiming())
                group.create_task(self._keep_recording())
        finally:
            await self._hand_over()

    def _hear(self, message: dict[str, Any]) -> None:
        self._may_claim.set()
        if message["deleted"]:
            for delivery, task in self._held.items():
                if delivery.hook.id == message["deleted"]:
                    task.cancel()

    async def _keep_claiming(self) -> None:
        while True:
            leased_until = time.monotonic() + settings.LEASE_SECONDS
            with suppress(Unavailable):
                for hook in await claim(self._room()):
                    delivery = Delivery(hook, leased_until)
                    self._held[delivery] = asyncio.create_task(delivery.run())
                    self._held[delivery].add_done_callback(partial(self._finished, delivery))
                    self._may_claim.set()
            await _wait_for(self._may_claim, _POLL_SECONDS)

    def _room(self) -> Room:
        """A tenant may hold as many slots as are free, so however many receivers hang, a newcomer finds room."""
        slots: Counter[int] = Counter()
        for delivery in self._held:
            slots[delivery.hook.tenant_id] += 1 + delivery.hook.size // _BYTES_PER_SLOT
        free = _SLOTS - slots.total()
        shares = {tenant_id: Share(_most((free - held) // 2), []) for tenant_id, held in slots.items()}
        receivers = Counter((each.hook.tenant_id, each.hook.url_digest) for each in self._held)
        for (tenant_id, url_digest), count in receivers.items():
            if count >= _MOST_PER_URL:
                shares[tenant_id].busy.append(url_digest)
        return Room(max(1, _most(free // 2)), shares)

    def _finished(self, delivery: Delivery, _: object) -> None:
        delivery.done = True
        self._may_record.set()

    async def _keep_recording(self) -> None:
        while True:
            await _wait_for(self._may_record, _RENEWAL_CHECK_SECONDS)
            renew_before = time.monotonic() + settings.LEASE_SECONDS * 0.9
            await self._record([each for each in self._held if each.done or each.leased_until < renew_before])

    async def _record(self, deliveries: list[Delivery]) -> None:
        leased_until = time.monotonic() + settings.LEASE_SECONDS
        items = [(delivery.report(), list(delivery.attempts)) for delivery in deliveries]
        outcomes = await asyncio.gather(*(record(item, 200 * len(item[1])) for item in items), return_exceptions=True)
        for delivery, (report, attempts), outcome in zip(deliveries, items, outcomes, strict=True):
            if isinstance(outcome, Unavailable):
                continue
            if isinstance(outcome, BaseException):
                raise outcome
            del delivery.attempts[: len(attempts)]
            if report.done:
                del self._held[delivery]
                self._may_claim.set()
            elif outcome:
                delivery.leased_until = leased_until
            else:
                self._held[delivery].cancel()

    async def _hand_over(self) -> None:
        """Lets requests in flight finish, so that stopping a sender repeats nothing, and gives the leases back."""
        if self._held:
            for delivery in self._held:
                delivery.leased_until = 0
            await asyncio.wait(self._held.values(), timeout=_GRACE_SECONDS)
            for delivery, task in self._held.items():
                task.cancel()
                delivery.done = True
            await self._record(list(self._held))


def _most(room: int) -> int:
    return max(0, min(room, _MOST_PER_CLAIM))


async def _wait_for(event: asyncio.Event, seconds: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    event.clear()
