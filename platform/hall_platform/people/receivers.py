"""Follows what django-allauth does: for the audit log, for claiming accounts and for key rotation."""

from typing import Any

from allauth.account import signals as account
from allauth.mfa import signals as mfa
from allauth.mfa.models import Authenticator
from django.contrib.auth import signals as auth
from django.db import transaction
from django.db.models import Q
from django.dispatch import Signal, receiver
from django.http import HttpRequest

from hall_platform.encryption import decrypt, encrypt
from hall_platform.people.actions import claim_account, record_for
from hall_platform.people.adapters import address_of
from hall_platform.people.models import User
from hall_platform.secrets.rotation import reencrypting

ACTIONS = {
    auth.user_logged_in: "person.signed_in",
    auth.user_logged_out: "person.signed_out",
    account.user_signed_up: "person.created",
    account.password_set: "person.password_changed",
    account.password_changed: "person.password_changed",
    account.password_reset: "person.password_reset",
    mfa.authenticator_added: "person.second_factor_added",
    mfa.authenticator_removed: "person.second_factor_removed",
    mfa.authentication_failed: "person.second_factor_failed",
}


@receiver(list(ACTIONS))
def record_event(signal: Signal, user: User | None, request: HttpRequest | None = None, **_: Any) -> None:
    if user:
        record_for(user, user, ACTIONS[signal], address=address_of(request) if request else "")


@receiver(account.password_reset)
def claim_by_reset(user: User, **_: Any) -> None:
    claim_account(user, keep_password=True)


@receiver(auth.user_login_failed)
def record_failure(credentials: dict[str, str], request: HttpRequest | None = None, **_: Any) -> None:
    """A name that is nobody's is not recorded: it is often a password typed into the wrong field."""
    name = credentials.get("email") or credentials.get("username")
    if name and (user := User.objects.filter(Q(username__iexact=name) | Q(email__iexact=name)).first()):
        record_for(user, None, "person.sign_in_failed", address=address_of(request) if request else "")


@receiver(reencrypting)
@transaction.atomic
def reencrypt_second_factors(**_: Any) -> int:
    authenticators = list(Authenticator.objects.select_for_update())
    for authenticator in authenticators:
        for name in authenticator.data.keys() & {"secret", "seed"}:
            authenticator.data[name] = encrypt(decrypt(authenticator.data[name]))
    return int(Authenticator.objects.bulk_update(authenticators, ["data"], batch_size=500))
