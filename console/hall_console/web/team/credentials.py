"""A caller's API keys and OAuth clients."""

from datetime import timedelta
from functools import partial

from django import forms
from django.conf import settings
from django.http import HttpResponse
from django.utils import timezone
from django.views.decorators.http import require_POST

from hall_console.web.fields import WordsField
from hall_console.web.pages import (
    COPY_NOW,
    TenantRequest,
    attempt,
    form_page,
    go,
    link,
    posted,
    shown_once,
    submit,
    tenant_page,
)
from hall_console.web.team.callers import access_caller
from hall_platform.callers import keys
from hall_platform.callers.models import ApiKey
from hall_platform.oauth import actions as oauth
from hall_platform.oauth.models import Flow, OAuthClient
from hall_platform.tenants.access import Permission, access_row
from hall_tasks.webhooks import actions as webhooks

FLOWS = {
    Flow.CLIENT_CREDENTIALS: "Client credentials: a service that acts for itself",
    Flow.AUTHORIZATION_CODE: "Authorization code: an app that people sign in to",
    Flow.DEVICE_CODE: "Device code: a command-line tool or a device",
}


class KeyForm(forms.Form):
    days = forms.TypedChoiceField(
        label="Expires",
        choices=[(30, "In 30 days"), (90, "In 90 days"), (365, "In a year"), (0, "Never")],
        coerce=int,
        initial=90,
    )


class ClientForm(forms.Form):
    flow = forms.ChoiceField(choices=list(FLOWS.items()), initial=Flow.CLIENT_CREDENTIALS, widget=forms.RadioSelect)
    redirect_uris = WordsField(label="Redirect URIs", required=False, help_text="For the authorization code flow.")
    public = forms.BooleanField(label="It runs on people's devices, so it cannot keep a secret", required=False)


@tenant_page(Permission.MANAGE)
def new_key(request: TenantRequest, caller: int) -> HttpResponse:
    row, form, back = access_caller(request, caller), KeyForm(posted(request)), link(request, "caller", caller)

    def issue(days: int) -> str:
        return keys.issue_key(request.user, row, expires_at=timezone.now() + timedelta(days) if days else None)

    if done := submit(form, issue):
        return shown_once(request, "Your new key", COPY_NOW, {"API key": done.result}, back)
    lead = "You will be the requester of this key's tasks, so someone else must approve them."
    return form_page(request, f"New key for {row}", form, lead=lead, button="Create key", back=back)


@tenant_page(Permission.MANAGE)
@require_POST
def rotate_key(request: TenantRequest, key: int) -> HttpResponse:
    row = access_row(request.user, request.tenant, ApiKey, pk=key)
    if done := attempt(request, partial(keys.rotate_key, request.user, row)):
        lead, back = f"{COPY_NOW} The old key stops working within a day.", link(request, "caller", row.caller_id)
        return shown_once(request, "Your new key", lead, {"API key": done.result}, back)
    return go(request, "caller", row.caller_id)


@tenant_page(Permission.MANAGE)
@require_POST
def revoke_key(request: TenantRequest, key: int) -> HttpResponse:
    row = access_row(request.user, request.tenant, ApiKey, pk=key)
    keys.revoke_key(request.user, row)
    return go(request, "caller", row.caller_id, notice=f"The key {row} is revoked.")


@tenant_page(Permission.MANAGE)
def new_client(request: TenantRequest, caller: int) -> HttpResponse:
    row, form, back = access_caller(request, caller), ClientForm(posted(request)), link(request, "caller", caller)
    if done := submit(form, partial(oauth.register_client, request.user, row)):
        client, secret = done.result
        values = {"Client ID": client.client_id, "Client secret": secret}
        values["Token URL"] = f"{settings.PUBLIC_URL}/oauth/token/"
        lead = "Copy the secret now: it is not stored, so it cannot be shown again." if secret else ""
        return shown_once(request, "Your new OAuth client", lead, values, back)
    return form_page(request, f"New OAuth client for {row}", form, button="Register client", back=back)


@tenant_page(Permission.MANAGE)
@require_POST
def revoke_tokens(request: TenantRequest, client: int) -> HttpResponse:
    row = access_row(request.user, request.tenant, OAuthClient, pk=client)
    oauth.revoke_tokens(request.user, row)
    return go(request, "caller", row.caller_id, notice="The client's tokens are revoked.")


@tenant_page(Permission.MANAGE)
@require_POST
def delete_client(request: TenantRequest, client: int) -> HttpResponse:
    row = access_row(request.user, request.tenant, OAuthClient, pk=client)
    oauth.delete_client(request.user, row)
    return go(request, "caller", row.caller_id, notice="The client is deleted.")


@tenant_page(Permission.MANAGE)
@require_POST
def signing_secret(request: TenantRequest, caller: int) -> HttpResponse:
    row = access_caller(request, caller)
    lead = "A receiver checks the signature of each of this caller's webhooks with it."
    if "rotate" in request.GET:
        secret = webhooks.rotate_signing_secret(request.user, row)
        lead += " For one more day, they carry the old secret's signature too."
    else:
        secret = webhooks.reveal_signing_secret(request.user, row)
    return shown_once(request, "Webhook signing secret", lead, {"Secret": secret}, link(request, "caller", caller))
