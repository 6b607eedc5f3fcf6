"""Members and invitations."""

from functools import partial

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from hall_console.web.pages import TenantRequest, attempt, form_page, go, link, posted, shown_once, submit, tenant_page
from hall_platform.tenants import invitations, members
from hall_platform.tenants.access import Permission, access_row
from hall_platform.tenants.models import Invitation, Member, Role

ROLES = {
    Role.VIEWER: "Viewer: sees agents and tasks, and uses the playground",
    Role.APPROVER: "Approver: also decides approvals",
    Role.DEVELOPER: "Developer: also changes agents and secrets, but decides nothing",
    Role.OWNER: "Owner: does everything, and manages people and credentials",
}


class RoleForm(forms.Form):
    role = forms.ChoiceField(choices=list(ROLES.items()), initial=Role.VIEWER, widget=forms.RadioSelect)


class InvitationForm(RoleForm):
    field_order = ["email"]
    email = forms.EmailField(label="Email address")


@tenant_page()
def member_list(request: TenantRequest) -> HttpResponse:
    context = {
        "members": Member.objects.select_related("user").prefetch_related("groups").order_by("user__username"),
        "invitations": Invitation.objects.order_by("email") if Permission.MANAGE in request.can else [],
    }
    return render(request, "console/team/members.html", context)


@tenant_page(Permission.MANAGE)
def invite(request: TenantRequest) -> HttpResponse:
    form, back = InvitationForm(posted(request)), link(request, "members")
    if done := submit(form, partial(invitations.invite, request.user, request.tenant)):
        invitation, url = done.result
        lead = f"{invitation.email} has been emailed this link. You can also pass it on yourself."
        return shown_once(request, "Invitation sent", lead, {"Invitation link": url}, back)
    return form_page(request, "Invite someone", form, button="Send invitation", back=back)


@tenant_page(Permission.MANAGE)
@require_POST
def withdraw_invitation(request: TenantRequest, invitation: int) -> HttpResponse:
    invitations.withdraw_invitation(request.user, access_row(request.user, request.tenant, Invitation, pk=invitation))
    return go(request, "members", notice="The invitation's link no longer works.")


@tenant_page(Permission.MANAGE)
def change_role(request: TenantRequest, member: int) -> HttpResponse:
    row = access_row(request.user, request.tenant, Member, pk=member)
    form = RoleForm(posted(request), initial={"role": row.role})
    if submit(form, partial(members.set_role, request.user, row)):
        return go(request, "members", notice=f"{row} now has the role {row.role}.")
    return form_page(request, f"Change the role of {row}", form, back=link(request, "members"))


@tenant_page()
@require_POST
def remove_member(request: TenantRequest, member: int) -> HttpResponse:
    row = access_row(request.user, request.tenant, Member, pk=member)
    removed = attempt(request, partial(members.remove_member, request.user, row), f"{row} has left {request.tenant}.")
    return redirect("console:home") if removed and row.user == request.user else go(request, "members")
