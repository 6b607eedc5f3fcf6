import secrets
from contextlib import asynccontextmanager
from urllib.parse import urlencode

from aiohttp import web
from django.conf import settings
from django.test import Client, override_settings
from django.utils.module_loading import import_string
from django_scopes import scopes_disabled

from hall_platform.audit.models import AuditEntry
from hall_platform.callers.authentication import Door, Presented, authenticate
from hall_platform.callers.policy import AccessPolicy
from hall_platform.oauth.actions import register_client


def unique(prefix):
    return f"{prefix}-{secrets.token_hex(4)}"


def visitor(user=None, **options):
    """Django's test client, signed in if there is a user."""
    client = Client(HTTP_HOST=settings.PUBLIC_URL.removeprefix("http://"), **options)
    # Async-only middleware runs an event loop of its own, which an async test's thread cannot.
    plain = [name for name in settings.MIDDLEWARE if getattr(import_string(name), "sync_capable", True)]
    with override_settings(MIDDLEWARE=plain):
        client.handler.load_middleware()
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


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def ask_for_token(client, secret, **form):
    form = {"grant_type": "client_credentials", "client_id": client.client_id, "client_secret": secret, **form}
    return post_form("/oauth/token/", form)


def post_form(path, form):
    return visitor().post(path, urlencode(form), "application/x-www-form-urlencoded")


def token_for(caller, created_by=None, **form):
    return ask_for_token(*register_client(created_by, caller), **form).json()["access_token"]


def door_of(team, agent="probe", **policy):
    return Door(team.tenant.pk, team.slug, agent, AccessPolicy(**policy))


async def principal_at(door, headers):
    return await authenticate(door, Presented({name.lower(): value for name, value in headers.items()}, "127.0.0.1"))
