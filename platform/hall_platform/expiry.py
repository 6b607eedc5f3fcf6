"""Removes credentials that can no longer be used, so that their tables stay small."""

from django.utils import timezone
from django_scopes import scopes_disabled
from oauth2_provider.models import DeviceGrant, clear_expired

from hall_platform.people.sessions import SessionStore
from hall_platform.tenants.models import Invitation


def forget_expired() -> None:
    clear_expired()
    DeviceGrant.objects.filter(expires__lt=timezone.now()).delete()
    SessionStore.clear_expired()
    with scopes_disabled():
        Invitation.objects.filter(expires_at__lt=timezone.now()).delete()
