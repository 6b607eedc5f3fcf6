"""Limits on queued tasks, open tasks and stored bytes. They hold back new tasks only, so open ones can finish."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.conf import settings
from django.db.models import Q, Sum
from django_scopes import scope, scopes_disabled

from hall_agents.catalog.models import Agent
from hall_platform.batching import Batcher
from hall_platform.caching import kept_warm
from hall_platform.database import in_database
from hall_platform.quotas.allowances import DEFAULTS, Allowance, Holder, allowances_for
from hall_platform.quotas.models import Quota
from hall_platform.refusals import OverQuota, Unavailable
from hall_tasks.accepting import Accepted, Submission, accept
from hall_tasks.store import sql
from hall_tasks.store.models import OPEN, Task
from hall_tasks.usage.models import StoredBytes

TASKS, STORED = "open_tasks", "stored_bytes"
# A process may use this share of the room that it last counted before it counts again. So far from the limit there
# is hardly a query, and close to it every task is counted.
SHARE_OF_ROOM = 1 / 16
RECOUNT_SECONDS = 10
MOST_WAITING = 2000  # messages in this process that await their commit


@dataclass(slots=True)
class _Tally:
    admitted: int = 0  # by this process, ever
    settled: int = 0  # of those, the ones that are no longer on their way to the database
    counted: int = 0
    settled_before_count: int = 0
    counted_at: float = float("-inf")

    @property
    def since_count(self) -> int:
        return self.admitted - self.settled_before_count


_tallies: defaultdict[Holder, _Tally] = defaultdict(_Tally)


async def shed_if_backed_up(agent: Agent) -> None:
    """Call it before any work on a new task, because an overloaded process spends most of its time refusing."""
    if accept.has_used_share(agent.tenant_id, MOST_WAITING) or agent.pk in await _backed_up_agents():
        raise Unavailable("Too many tasks are waiting. Send the same request again.", retry_after=2)


async def accept_within_quota(submission: Submission, size: int) -> Accepted:
    """`accept`, unless that would start a task for which there is no room."""
    taken: list[_Tally] = []
    try:
        if not (submission.is_follow_up or submission.served.trial):
            try:
                for allowance in await allowances_for(submission.served.door.tenant_id, submission.principal):
                    await _check_stored(allowance)
                    if TASKS in allowance.limits:
                        taken.append(await _take_place(allowance))
            except OverQuota:
                # Someone who retries a message that we took must get their task, which may be what fills the quota.
                if not await in_database(sql.run, sql.FIND_MESSAGES, fingerprints=sql.array([submission.fingerprint])):
                    raise
        return await accept(submission, size, submission.served.door.tenant_id)
    finally:
        for tally in taken:
            tally.settled += 1


async def _check_stored(allowance: Allowance) -> None:
    if STORED in allowance.limits and (await _stored_bytes())[allowance.holder] >= allowance.limits[STORED]:
        raise allowance.exceeded(STORED, 300)


@kept_warm
def _stored_bytes() -> Counter[Holder]:
    """Of those who could be near a limit: the tenants that have a quota, or hold a great deal."""
    with scopes_disabled():
        large = StoredBytes.objects.values("tenant").annotate(total=Sum("size")).filter(total__gte=DEFAULTS[STORED])
        limited = Quota.objects.exclude(stored_bytes=None)
        rows = StoredBytes.objects.filter(Q(tenant__in=large.values("tenant")) | Q(tenant__in=limited.values("tenant")))
        sizes: Counter[Holder] = Counter()
        for tenant_id, caller_id, size in rows.values_list("tenant", "caller", "size"):
            sizes.update({Holder(tenant_id, None): size, Holder(tenant_id, caller_id): size})
    return sizes


@kept_warm
def _backed_up_agents() -> set[int]:
    return {agent_id for (agent_id,) in sql.run(sql.AGENTS_BACKED_UP, most=settings.MAX_QUEUED)}


async def _take_place(allowance: Allowance) -> _Tally:
    tally, limit = _tallies[allowance.holder], allowance.limits[TASKS]
    spent_its_share = tally.since_count + 1 > (limit - tally.counted) * SHARE_OF_ROOM
    is_old = time.monotonic() > tally.counted_at + RECOUNT_SECONDS and not allowance.is_default(TASKS)
    if spent_its_share or is_old:
        settled = tally.settled
        tally.counted = await _count_open(allowance.holder)
        tally.settled_before_count, tally.counted_at = settled, time.monotonic()
        if tally.counted + tally.since_count >= limit:
            raise allowance.exceeded(TASKS, 5)
    tally.admitted += 1
    return tally


def count_open_tasks(holders: Sequence[Holder]) -> list[int]:
    counts = {}
    for holder in set(holders):
        with scope(tenant=holder.tenant_id):
            tasks = Task.objects.filter(OPEN, trial=False)
            if holder.caller_id:
                tasks = tasks.filter(Q(caller=holder.caller_id) | Q(caller__application=holder.caller_id))
            counts[holder] = tasks.count()
    return [counts[holder] for holder in holders]


_count_open: Batcher[Holder, int] = Batcher(count_open_tasks)
