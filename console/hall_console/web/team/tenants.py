"""Choosing, creating and renaming tenants."""

from functools import partial

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from hall_console.web.navigation import home_tenant
from hall_console.web.pages import (
    PersonRequest,
    TenantRequest,
    form_page,
    go,
    posted,
    shown_once,
    submit,
    tenant_page,
)
from hall_platform.people.models import User
from hall_platform.tenants.access import Permission, access_tenants, require_operator
from hall_platform.tenants.actions import create_tenant, update_tenant
from hall_platform.tenants.invitations import invite
from hall_platform.tenants.models import Role, Tenant
from hall_tasks.retention.actions import retention_days, set_retention


class NameForm(forms.Form):
    name = forms.CharField(max_length=200)


class SettingsForm(NameForm):
    days = forms.IntegerField(
        label="Days to keep ended tasks",
        required=False,
        help_text="Older ones are deleted for good, with their files. Leave it empty to keep them all.",
    )


class TenantForm(NameForm):
    slug = forms.CharField(max_length=63, help_text="Part of every agent's address, so it cannot change: /a2a/slug/…")
    owner = forms.CharField(
        max_length=254, help_text="The username or email address of its first owner. Someone new is invited by email."
    )

    def clean_owner(self) -> User | str:
        named: str = self.cleaned_data["owner"]
        # Anyone who can invite can make an account that merely claims an address, or is named like one.
        confirmed = Q(emailaddress__email__iexact=named, emailaddress__verified=True)
        user = User.objects.filter(confirmed if "@" in named else Q(username__iexact=named)).first()
        if user is None and "@" not in named:
            raise forms.ValidationError("Nobody has this username. Give an email address to invite someone new.")
        return user or str(forms.EmailField().clean(named))


@login_required
def home(request: PersonRequest) -> HttpResponse:
    tenant = home_tenant(request)
    return redirect("console:overview", tenant.slug) if tenant else redirect("console:tenants")


@login_required
def tenants(request: PersonRequest) -> HttpResponse:
    page = Paginator(access_tenants(request.user), 60).get_page(request.GET.get("page"))
    return render(request, "console/team/tenants.html", {"page": page})


@login_required
def new_tenant(request: PersonRequest) -> HttpResponse:
    require_operator(request.user)
    form = TenantForm(posted(request))
    if not (done := submit(form, partial(_create_with_owner, request.user))):
        lead = "A tenant is one team's agents, callers and tasks, kept apart from everyone else's."
        return form_page(
            request, "New tenant", form, lead=lead, button="Create tenant", back=reverse("console:tenants")
        )
    tenant, invitation = done.result
    overview = reverse("console:overview", args=[tenant.slug])
    if invitation:
        lead = "Its owner has been emailed this link. You can also pass it on yourself."
        return shown_once(request, f"{tenant} is ready", lead, {"Invitation link": invitation}, overview)
    messages.success(request, f"{tenant} is ready.")
    return redirect(overview)


@transaction.atomic
def _create_with_owner(operator: User, name: str, slug: str, owner: User | str) -> tuple[Tenant, str]:
    if isinstance(owner, User):
        return create_tenant(operator, slug, name, owner=owner), ""
    tenant = create_tenant(operator, slug, name)
    return tenant, invite(operator, tenant, owner, Role.OWNER)[1]


@transaction.atomic
def _save_settings(owner: User, tenant: Tenant, name: str, days: int | None) -> None:
    if days != retention_days(owner, tenant):
        set_retention(owner, tenant, days)
    update_tenant(owner, tenant, name=name)


@tenant_page(Permission.MANAGE)
def tenant_settings(request: TenantRequest) -> HttpResponse:
    days = retention_days(request.user, request.tenant)
    form = SettingsForm(posted(request), initial={"name": request.tenant.name, "days": days})
    if submit(form, partial(_save_settings, request.user, request.tenant)):
        return go(request, "settings", notice="Saved.")
    return form_page(request, "Settings", form, lead=f"This tenant's agents answer under /a2a/{request.tenant.slug}/.")
