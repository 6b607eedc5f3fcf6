from hall_platform.audit.models import AuditEntry
from hall_platform.callers.models import Caller
from hall_platform.people.models import User

# None is the platform itself: a command, or the sweeper.
Actor = User | Caller | None


def record(tenant_id: int, actor: Actor, action: str, target: object, **details: object) -> None:
    """Adds to the audit log. Call it in the transaction that makes the change."""
    name = "system" if actor is None else str(actor)
    AuditEntry(tenant_id=tenant_id, actor=name, action=action, target=str(target), details=details).save()
