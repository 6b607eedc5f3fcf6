"""Accounts, which belong to the platform and not to any tenant."""

from allauth.account.models import EmailAddress
from allauth.account.utils import has_verified_email
from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from django.contrib.auth.password_validation import validate_password
from django.db import transaction
from django.dispatch import Signal
from django_scopes import scopes_disabled
from oauth2_provider.models import AccessToken, DeviceGrant, Grant, RefreshToken

from hall_platform.audit.log import Actor, record
from hall_platform.people.models import User
from hall_platform.saving import save_changes, save_valid
from hall_platform.tenants.access import require_operator
from hall_platform.tenants.invitations import accept_invitation
from hall_platform.tenants.members import keep_an_owner
from hall_platform.tenants.models import Invitation, Member

# Sent with `user`, inside the transaction, to end the credentials that other apps have given the account.
account_claimed = Signal()


def record_for(user: User, actor: Actor, action: str, **details: object) -> None:
    """What happens to an account concerns every tenant that it is in."""
    with scopes_disabled():
        tenant_ids: list[int | None] = list(Member.objects.filter(user=user).values_list("tenant", flat=True))
    for tenant_id in tenant_ids or [None]:
        record(tenant_id, actor, action, user, **details)


@transaction.atomic
def create_user(
    actor: Actor, username: str, *, email: str = "", password: str | None = None, operator: bool = False
) -> User:
    """With no password, the person signs in by single sign-on or sets one through a password reset."""
    require_operator(actor)
    user = _new_user(username, email, password, is_superuser=operator, is_staff=operator)
    _vouch_for_email(user)
    record(None, actor, "person.created", user, operator=operator)
    return user


@transaction.atomic
def sign_up(invitation: Invitation, username: str, password: str, *, owns_address: bool) -> User:
    user = _new_user(username, invitation.email, password)
    if owns_address:
        _vouch_for_email(user)
    accept_invitation(user, invitation)
    return user


@transaction.atomic
def claim_account(user: User, *, keep_password: bool) -> None:
    """For someone who has just proved to own the account's address.

    If nobody had before, an inviter may have made the account, and must not follow its owner into other tenants.
    """
    if has_verified_email(user, user.email):
        return
    if not keep_password:
        user.set_unusable_password()
        user.save(update_fields=["password"])
    for way_in in (Authenticator, SocialAccount, DeviceGrant, Grant, RefreshToken, AccessToken):
        way_in.objects.filter(user=user).delete()
    account_claimed.send(User, user=user)
    _vouch_for_email(user)
    record_for(user, user, "person.address_confirmed")


def _new_user(username: str, email: str, password: str | None, **flags: bool) -> User:
    user = User(username=username, email=email.strip().lower(), **flags)
    if password is not None:
        validate_password(password, user)
    user.set_password(password)
    return save_valid(user)


def _vouch_for_email(user: User) -> None:
    """An earlier address must stop receiving password resets."""
    EmailAddress.objects.filter(user=user).delete()
    if user.email:
        EmailAddress.objects.create(user=user, email=user.email, verified=True, primary=True)


@transaction.atomic
def update_user(actor: Actor, user: User, **changes: object) -> None:
    require_operator(actor)
    if changes.get("is_active") is False:
        with scopes_disabled():
            for member in Member.objects.filter(user=user).order_by("tenant"):
                keep_an_owner(member)
    if "email" in changes:
        changes["email"] = str(changes["email"]).strip().lower()
    if "is_superuser" in changes:
        changes["is_staff"] = changes["is_superuser"]
    save_changes(user, changes, allowed=["email", "first_name", "last_name", "is_active", "is_superuser", "is_staff"])
    if "email" in changes:
        _vouch_for_email(user)
    record_for(user, actor, "person.changed", **changes)


@transaction.atomic
def remove_second_factor(actor: Actor, user: User) -> None:
    """For someone who has lost both their authenticator and their recovery codes."""
    require_operator(actor)
    Authenticator.objects.filter(user=user).delete()
    record_for(user, actor, "person.second_factor_removed")
