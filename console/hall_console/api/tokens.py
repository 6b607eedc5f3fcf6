"""Personal tokens. One is never stored, so it is shown once; and none can make another."""

from datetime import timedelta

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.utils import timezone

from hall_console.api.models import PersonalToken
from hall_platform.audit.log import record
from hall_platform.digests import digest_of, new_secret
from hall_platform.people.models import User
from hall_platform.saving import save_valid

MAX_DAYS = 365


@transaction.atomic
def issue_token(actor: User | None, user: User, name: str, reach: str, days: int) -> str:
    _require_own(actor, user.pk)
    if not 1 <= days <= MAX_DAYS:
        raise ValidationError({"days": f"A token lasts from 1 to {MAX_DAYS} days."})
    secret, expires_at = new_secret("ahp"), timezone.now() + timedelta(days=days)
    token = PersonalToken(user=user, name=name, reach=reach, expires_at=expires_at)
    token.digest, token.hint = digest_of(secret), secret[:10]
    record(None, actor, "token.issued", save_valid(token), user=user.username, reach=reach, expires_at=expires_at)
    return secret


@transaction.atomic
def revoke_token(actor: User | None, token: PersonalToken) -> None:
    _require_own(actor, token.user_id)
    record(None, actor, "token.revoked", token, user=token.user.username)
    token.delete()


def _require_own(actor: User | None, user_id: int) -> None:
    """Not even an operator, who could otherwise approve in someone's name."""
    if actor is not None and actor.pk != user_id:
        raise PermissionDenied("People manage only their own tokens.")
