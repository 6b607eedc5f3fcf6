"""API keys. A key is never stored, so it is shown once."""

from datetime import datetime, timedelta

from django.core.exceptions import ValidationError
from django.utils import timezone

from hall_platform.audit.log import Actor, record
from hall_platform.callers.actions import require_application
from hall_platform.callers.models import ApiKey, Caller
from hall_platform.digests import digest_of, new_secret
from hall_platform.people.models import User
from hall_platform.tenants.access import Permission, acting

# A key that expires in the year 9999 must still have a successor.
_LONGEST_LIFETIME = timedelta(days=36_500)


def issue_key(actor: User | None, caller: Caller, *, expires_at: datetime | None = None) -> str:
    with acting(actor, caller.tenant_id, Permission.MANAGE):
        require_application(caller)
        if expires_at and expires_at <= timezone.now():
            raise ValidationError({"expires_at": "This time has already passed."})
        secret = new_secret("ahk")
        key = ApiKey.objects.create(
            tenant_id=caller.tenant_id,
            caller=caller,
            digest=digest_of(secret),
            hint=secret[:10],
            expires_at=expires_at,
            created_by=actor,
        )
        record(caller.tenant_id, actor, "key.issued", key, caller=caller.name, expires_at=expires_at)
        return secret


def rotate_key(actor: User | None, key: ApiKey, *, overlap: timedelta = timedelta(days=1)) -> str:
    """Returns a new key with the old one's lifetime. The old one works for `overlap` more, at most."""
    with acting(actor, key.tenant_id, Permission.MANAGE):
        key.refresh_from_db(from_queryset=ApiKey.objects.select_for_update())
        if key.revoked_at:
            raise ValidationError("This key is revoked. Issue a new one.")
        if not timedelta(0) <= overlap <= timedelta(days=365):
            raise ValidationError({"overlap": "The overlap must be between nothing and a year."})
        now = timezone.now()
        lifetime = min(key.expires_at - key.created_at, _LONGEST_LIFETIME) if key.expires_at else None
        key.expires_at = min(now + overlap, key.expires_at or now + overlap)
        key.save(update_fields=["expires_at"])
        record(key.tenant_id, actor, "key.rotated", key, caller=key.caller.name, expires_at=key.expires_at)
        return issue_key(actor, key.caller, expires_at=now + lifetime if lifetime else None)


def revoke_key(actor: Actor, key: ApiKey) -> None:
    with acting(actor, key.tenant_id, Permission.MANAGE):
        if ApiKey.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=timezone.now()):
            record(key.tenant_id, actor, "key.revoked", key, caller=key.caller.name)
        key.refresh_from_db()
