import secrets
from contextlib import asynccontextmanager

from aiohttp import web
from django.conf import settings
from django.test import Client
from django_scopes import scopes_disabled

from hall_platform.audit.models import AuditEntry


def unique(prefix):
    return f"{prefix}-{secrets.token_hex(4)}"


def visitor(user=None, **options):
    """Django's test client, signed in if there is a user."""
    client = Client(HTTP_HOST=settings.PUBLIC_URL.removeprefix("http://"), **options)
    if user:
        client.force_login(user)
    return client


def audited(tenant):
    with scopes_disabled():
        return list(AuditEntry.objects.filter(tenant=tenant).order_by("id").values_list("action", flat=True))


@asynccontextmanager
async def serving(handler):
    """Yields the port of a loopback server that gives every request to `handler`."""
    runner = web.ServerRunner(web.Server(handler), shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    try:
        yield runner.addresses[0][1]
    finally:
        await runner.cleanup()
