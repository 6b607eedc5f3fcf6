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
from hall_platform.tenants.access import require_operator

MAX_DAYS = 365


@transaction.atomic
def issue_token(actor: User | None, user: User, name: str, reach: str, days: int) -> str:
    if actor not in (None, user):  # not even an operator, who could otherwise approve in someone's name
        raise PermissionDenied("People make only their own tokens.")
    if not 1 <= days <= MAX_DAYS:
        raise ValidationError({"days": f"A token lasts from 1 to {MAX_DAYS} days."})
    secret, expires_at = new_secret("ahp"), timezone.now() + timedelta(days=days)
    token = PersonalToken(user=user, name=name, reach=reach, expires_at=expires_at)
    token.digest, token.hint = digest_of(secret), secret[:10]
    record(None, actor, "token.issued", save_valid(token), user=user.username, reach=reach, expires_at=expires_at)
    return secret


@transaction.atomic
def revoke_token(actor: User | None, token: PersonalToken) -> None:
    if actor != token.user:
        require_operator(actor)
    record(None, actor, "token.revoked", token, user=token.user.username)
    token.delete()


def revoke_all_tokens(user: User, **_: object) -> None:
    for token in PersonalToken.objects.filter(user=user):
        revoke_token(user, token)
