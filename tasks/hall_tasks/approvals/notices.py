"""Announcements by email and chat. They are stored with the change that causes them, and `sending` sends them."""

from collections.abc import Iterable
from urllib.parse import urlsplit
from uuid import UUID

from asgiref.sync import async_to_sync
from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils import timezone
from django_scopes import scope

from agenthall.values import storable_text
from hall_platform import outbound
from hall_platform.audit.log import Actor, record
from hall_platform.people.models import User
from hall_platform.tenants.access import Permission, acting, require
from hall_platform.tenants.models import Member, Role, Tenant
from hall_tasks.approvals.models import ChatHook, Notice


def announce(
    tenant_id: int, people: Iterable[User], subject: str, text: str, link: str, about: UUID | None = None
) -> None:
    """Tells those of the people who have an email address, and the tenant's chat if it has one."""
    subject, text = " ".join(storable_text(subject).split())[:200], storable_text(text)
    with scope(tenant=tenant_id):
        addresses = [person.email for person in people if person.email] + [""] * ChatHook.objects.count()
        content = {"subject": subject, "text": text, "link": link, "about": about, "due_at": timezone.now()}
        Notice.objects.bulk_create(Notice(tenant_id=tenant_id, email=address, **content) for address in addresses)


def announce_to_owners(tenant_id: int, subject: str, text: str, link: str, about: UUID | None = None) -> None:
    with scope(tenant=tenant_id):
        owners = Member.objects.filter(role=Role.OWNER, user__is_active=True).select_related("user")
        announce(tenant_id, [member.user for member in owners], subject, text, link, about)


def connect_chat(actor: Actor, tenant: Tenant, url: str) -> ChatHook:
    """Posts a greeting, so that the owner sees at once whether it works."""
    require(actor, tenant.pk, Permission.MANAGE)
    try:
        async_to_sync(outbound.check_url)(url)
    except outbound.OutboundError as error:
        raise ValidationError({"url": str(error)}) from None
    with acting(actor, tenant.pk, Permission.MANAGE):
        fields = {"url": url, "host": urlsplit(url).hostname, "fault": ""}
        hook, _ = ChatHook.objects.update_or_create(fields, tenant=tenant)
        record(tenant.pk, actor, "chat.connected", hook)
        greeting = f"Requests for approval in {tenant.name} will be announced here."
        announce(tenant.pk, [], "Agenthall is connected", greeting, f"{settings.PUBLIC_URL}/inbox/")
        return hook


def disconnect_chat(actor: Actor, tenant: Tenant) -> None:
    with acting(actor, tenant.pk, Permission.MANAGE):
        for hook in ChatHook.objects.all():
            record(tenant.pk, actor, "chat.disconnected", hook)
            hook.delete()
