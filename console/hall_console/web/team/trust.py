"""Identities from elsewhere: a tenant's own issuers, their clients, and client certificates."""

from functools import partial

from django import forms
from django.forms.models import model_to_dict
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from hall_console.web.pages import TenantRequest, form_page, go, link, posted, submit, tenant_page
from hall_console.web.team.callers import access_caller
from hall_platform.callers import actions
from hall_platform.callers.models import Certificate, Issuer, IssuerClient
from hall_platform.tenants.access import Permission, access_row

_LABELS = {"url": "Issuer URL", "jwks_url": "JWKS URL", "client_id": "Client ID"}
_OPTIONS = ["jwks_url", "audience", "algorithms", "scope_claim"]


def _form(request: TenantRequest, model: type, fields: list[str], row: Issuer | None = None) -> forms.Form:
    """The model's fields without a ModelForm's saving and checks, which are the write function's job."""
    form = forms.Form(posted(request), initial=model_to_dict(row) if row else None)
    form.fields = forms.fields_for_model(model, fields, labels=_LABELS)
    return form


@tenant_page(Permission.MANAGE)
def issuer_list(request: TenantRequest) -> HttpResponse:
    return render(request, "console/team/issuers.html", {"issuers": Issuer.objects.order_by("url"), "tab": "issuers"})


@tenant_page(Permission.MANAGE)
def new_issuer(request: TenantRequest) -> HttpResponse:
    form = _form(request, Issuer, ["url", *_OPTIONS])
    if submit(form, partial(actions.trust_issuer, request.user, request.tenant)):
        return go(request, "issuers", notice="The issuer is trusted. Now link its clients on each caller's page.")
    return form_page(request, "Trust an issuer", form, button="Trust issuer", back=link(request, "issuers"))


@tenant_page(Permission.MANAGE)
def change_issuer(request: TenantRequest, issuer: int) -> HttpResponse:
    row = access_row(request.user, request.tenant, Issuer, pk=issuer)
    form = _form(request, Issuer, _OPTIONS, row)
    if submit(form, partial(actions.update_issuer, request.user, row)):
        return go(request, "issuers", notice="Saved.")
    return form_page(request, "Edit issuer", form, lead=row.url, back=link(request, "issuers"))


@tenant_page(Permission.MANAGE)
def link_issuer_client(request: TenantRequest, caller: int) -> HttpResponse:
    row, form = access_caller(request, caller), _form(request, IssuerClient, ["issuer", "client_id"])
    if submit(form, partial(actions.link_issuer_client, request.user, row)):
        return go(request, "caller", caller, notice="The client is linked.")
    back = link(request, "caller", caller)
    return form_page(request, f"Link an issuer's client to {row}", form, button="Link client", back=back)


@tenant_page(Permission.MANAGE)
def link_certificate(request: TenantRequest, caller: int) -> HttpResponse:
    row, form = access_caller(request, caller), _form(request, Certificate, ["identity", "authority"])
    if submit(form, partial(actions.link_certificate, request.user, row)):
        return go(request, "caller", caller, notice="The certificate is linked.")
    back = link(request, "caller", caller)
    return form_page(request, f"Link a certificate to {row}", form, button="Link certificate", back=back)


@tenant_page(Permission.MANAGE)
@require_POST
def distrust(request: TenantRequest, model: type[Issuer | IssuerClient | Certificate], **route: int) -> HttpResponse:
    [pk] = route.values()
    row = access_row(request.user, request.tenant, model, pk=pk)
    actions.distrust(request.user, row)
    notice = f"{row} is no longer trusted."
    if isinstance(row, Issuer):
        return go(request, "issuers", notice=notice)
    return go(request, "caller", row.caller_id, notice=notice)
