"""The way into a tenant, and for most people the way to an account."""

from datetime import timedelta

from django.conf import settings
from django.core.exceptions import PermissionDenied, ValidationError
from django.core.mail import send_mail
from django.core.signing import Signer
from django.db import transaction
from django.http import Http404
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django_scopes import scope, scopes_disabled

from hall_platform.audit.log import Actor, record
from hall_platform.digests import digest_of, new_secret
from hall_platform.people.models import User
from hall_platform.saving import save_valid
from hall_platform.tenants.access import Permission, acting, is_operator, permissions_of
from hall_platform.tenants.models import Invitation, Member, Tenant

LIFETIME = timedelta(days=7)


def invite(actor: User | None, tenant: Tenant, email: str, role: str) -> tuple[Invitation, str]:
    """Emails a link, and returns one too, for teams with no mail server. It replaces any earlier link to the address.

    Only the emailed link, and an operator's, carry the proof that their holder is the person at that address.
    """
    token = new_secret("ahi")
    link = f"{settings.PUBLIC_URL}/accounts/invitations/{token}/"
    proving = f"{link}?proof={_proof_for(token)}"
    invitation = Invitation(tenant=tenant, email=email.strip().lower(), role=role, invited_by=actor)
    invitation.digest, invitation.expires_at = digest_of(token), timezone.now() + LIFETIME
    with acting(actor, tenant.pk, Permission.MANAGE):
        save_valid(invitation)
        if Member.objects.filter(user__email__iexact=invitation.email).exists():
            raise ValidationError({"email": "This person is already a member."})
        Invitation.objects.filter(email=invitation.email).exclude(pk=invitation.pk).delete()
        record(tenant.pk, actor, "invitation.sent", invitation, role=role)
        transaction.on_commit(lambda: _send(invitation, proving), robust=True)
    return invitation, proving if is_operator(actor) else link


def _proof_for(token: str) -> str:
    return Signer(salt="agenthall.invitations").signature(token)


def proves_address(token: str, proof: str) -> bool:
    return constant_time_compare(proof, _proof_for(token))


def _send(invitation: Invitation, link: str) -> None:
    team = " ".join(invitation.tenant.name.split())
    text = (
        f"{invitation.invited_by or 'The operator'} has invited you to {team} on Agenthall, as {invitation.role}.\n\n"
        f"{link}\n\nThe link works once, for {LIFETIME.days} days.\n"
    )
    send_mail(f"Join {team} on Agenthall", text, None, [invitation.email])


def withdraw_invitation(actor: Actor, invitation: Invitation) -> None:
    with acting(actor, invitation.tenant_id, Permission.MANAGE):
        record(invitation.tenant_id, actor, "invitation.withdrawn", invitation)
        invitation.delete()


def access_invitation(token: str) -> Invitation:
    with scopes_disabled():
        invitation = Invitation.objects.filter(digest=digest_of(token), expires_at__gt=timezone.now()).first()
    # An owner who is removed must not come back through a link that they made beforehand.
    if invitation is None or Permission.MANAGE not in permissions_of(invitation.invited_by, invitation.tenant_id):
        raise Http404("This invitation has expired, or has been used or withdrawn.")
    return invitation


def accept_invitation(user: User, invitation: Invitation) -> Member:
    if user.email.lower() != invitation.email:
        raise PermissionDenied("This invitation is for another email address.")
    with transaction.atomic(), scope(tenant=invitation.tenant_id):
        if not Invitation.objects.filter(pk=invitation.pk).delete()[0]:
            raise Http404("This invitation has just been used or withdrawn.")
        member, _ = Member.objects.get_or_create(
            tenant_id=invitation.tenant_id, user=user, defaults={"role": invitation.role}
        )
        record(invitation.tenant_id, user, "invitation.accepted", user, role=member.role)
        return member
