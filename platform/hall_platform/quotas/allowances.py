"""Which limits apply to a request."""

from dataclasses import dataclass
from typing import NamedTuple

from django_scopes import scope

from hall_platform.caching import cached
from hall_platform.callers.principals import Principal
from hall_platform.quotas.models import LIMITS, Quota
from hall_platform.refusals import OverQuota

# A tenant's, unless the operator says otherwise. They are above what one machine serves.
DEFAULTS = {
    "requests_per_minute": 6_000_000,
    "open_tasks": 10_000_000,
    "open_streams": 500_000,
    "stored_bytes": 10**13,
}


class Holder(NamedTuple):
    tenant_id: int
    caller_id: int | None  # None is the whole tenant


@dataclass(frozen=True, slots=True)
class Allowance:
    holder: Holder
    limits: dict[str, int]  # a caller's holds only those that are set

    def is_default(self, limit: str) -> bool:
        return self.limits[limit] == DEFAULTS[limit]

    def exceeded(self, limit: str, retry_after: int) -> OverQuota:
        whose = "tenant" if self.holder.caller_id is None else "caller"
        text = f"This {whose} has reached its quota of {self.limits[limit]} {limit.replace('_', ' ')}."
        return OverQuota(text, retry_after=retry_after)


@cached
def _allowances(tenant_id: int) -> dict[int | None, list[Allowance]]:
    with scope(tenant=tenant_id):
        rows = {row.pop("caller"): row for row in map(dict, Quota.objects.values("caller", *LIMITS))}
    chosen = {caller: {name: n for name, n in row.items() if n is not None} for caller, row in rows.items()}
    tenant = Allowance(Holder(tenant_id, None), DEFAULTS | chosen.pop(None, {}))
    callers = {caller: [Allowance(Holder(tenant_id, caller), limits), tenant] for caller, limits in chosen.items()}
    return {None: [tenant], **callers}


async def allowances_for(tenant_id: int, principal: Principal) -> list[Allowance]:
    known = await _allowances(tenant_id)
    return known.get(principal.application_id or principal.caller_id) or known[None]
