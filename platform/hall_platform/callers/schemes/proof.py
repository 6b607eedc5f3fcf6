import math
from dataclasses import dataclass

from hall_platform.caching import kept
from hall_platform.callers.principals import Standing


@dataclass(frozen=True, slots=True)
class Proof:
    """A credential that is genuine and belongs to the tenant. What depends on the clock or the agent is still open."""

    standing: Standing
    expires: float = math.inf
    audiences: frozenset[str] | None = None  # None: good for the whole tenant
    issuer: str = ""


@dataclass(frozen=True, slots=True)
class Rejected:
    """A value and not an exception, so that it is cached too."""

    reason: str


# A wrong guess is not worth the memory.
kept_if_genuine = kept(lambda result, tenant_id, *_: tenant_id if isinstance(result, Proof) else None)
