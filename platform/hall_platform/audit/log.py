import re
from typing import Any

from hall_platform.audit.models import ActorKind, AuditEntry
from hall_platform.callers.models import Caller
from hall_platform.people.models import User

# None is the platform itself: a command, or the sweeper.
Actor = User | Caller | None

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def record(tenant_id: int | None, actor: Actor, action: str, target: object, **details: object) -> None:
    """Adds to the audit log. Call it in the transaction that makes the change."""
    kind = ActorKind.SYSTEM if actor is None else ActorKind.PERSON if isinstance(actor, User) else ActorKind.CALLER
    AuditEntry(
        tenant_id=tenant_id,
        actor="system" if actor is None else str(actor)[:300],
        actor_kind=kind,
        action=action,
        target=_storable(str(target)[:300]),
        details=_storable(details),
    ).save()


def _storable(value: Any) -> Any:
    """PostgreSQL refuses some characters, and a comment that holds one must not undo the change that it explains."""
    match value:
        case str():
            return _UNSTORABLE.sub("\ufffd", value)
        case dict():
            return {_storable(key): _storable(item) for key, item in value.items()}
        case list() | tuple():
            return [_storable(item) for item in value]
    return value
