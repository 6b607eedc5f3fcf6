"""Approver groups."""

from functools import partial
from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST

from hall_console.web.pages import TenantRequest, form_page, go, link, posted, submit, tenant_page
from hall_platform.tenants import members
from hall_platform.tenants.access import Permission, access_row
from hall_platform.tenants.models import ApproverGroup, Member


class MembersForm(forms.Form):
    def __init__(self, data: Any, **options: Any) -> None:
        super().__init__(data, **options)
        choices = Member.objects.select_related("user").order_by("user__username")
        self.fields["members"] = forms.ModelMultipleChoiceField(
            choices, required=False, widget=forms.CheckboxSelectMultiple
        )


class GroupForm(MembersForm):
    name = forms.CharField(max_length=63, help_text='As skills name it: ctx.approve(…, group="finance")')


@tenant_page()
def group_list(request: TenantRequest) -> HttpResponse:
    groups = ApproverGroup.objects.prefetch_related("members__user").order_by("name")
    return render(request, "console/team/groups.html", {"groups": groups})


@tenant_page(Permission.MANAGE)
def new_group(request: TenantRequest) -> HttpResponse:
    form = GroupForm(posted(request), initial={"name": request.GET.get("name")})
    if done := submit(form, partial(members.create_group, request.user, request.tenant)):
        return go(request, "groups", notice=f"The group {done.result} is ready.")
    return form_page(request, "New group", form, button="Create group", back=link(request, "groups"))


@tenant_page(Permission.MANAGE)
def change_group(request: TenantRequest, group: int) -> HttpResponse:
    row = access_row(request.user, request.tenant, ApproverGroup, pk=group)
    form = MembersForm(posted(request), initial={"members": row.members.all()})
    if submit(form, partial(members.set_group_members, request.user, row)):
        return go(request, "groups", notice="Saved.")
    return form_page(request, f"Who is in {row}", form, back=link(request, "groups"))


@tenant_page(Permission.MANAGE)
@require_POST
def delete_group(request: TenantRequest, group: int) -> HttpResponse:
    row = access_row(request.user, request.tenant, ApproverGroup, pk=group)
    members.delete_group(request.user, row)
    return go(request, "groups", notice=f"The group {row} is deleted.")
