"""What every wait shares: a request, recorded under a digest of itself, and a deadline."""

from datetime import timedelta
from typing import Any

from agenthall.journal import Record
from agenthall.turn import Turn
from agenthall.values import digest_of, storable_text, to_json

Duration = float | timedelta


def seconds_in(duration: Duration) -> float:
    return duration.total_seconds() if isinstance(duration, timedelta) else float(duration)


def wait_record(
    turn: Turn, kind: str, name: str, request: dict[str, Any], timeout: Duration | None, *, identity: object = None
) -> Record:
    """The key holds the digest of the request, so an answer given to another request never counts for this one."""
    digest = digest_of(request if identity is None else identity)
    expires_at = None if timeout is None else turn.host.now() + timedelta(seconds=seconds_in(timeout))
    key = turn.next_record_key(kind, digest)
    return Record(key, kind, storable_text(name[:200]), digest, request=to_json(request), expires_at=expires_at)
