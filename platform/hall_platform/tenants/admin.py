from tempfile import TemporaryFile
from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import ValidationError
from django.http import FileResponse, HttpRequest

from hall_platform.administration import TenantRowsAdmin, WritingAdmin, action
from hall_platform.people.models import User
from hall_platform.tenants import deleting, exporting, invitations, members
from hall_platform.tenants.actions import create_tenant, set_suspended, update_tenant
from hall_platform.tenants.models import ApproverGroup, Invitation, Member, Role, Tenant


class NewTenantForm(forms.ModelForm[Tenant]):
    owner = forms.ModelChoiceField(User.objects.filter(is_active=True).order_by("username"), required=False)
    owner_email = forms.EmailField(required=False, help_text="Or invite an owner who has no account yet.")


@admin.register(Tenant)
class TenantAdmin(WritingAdmin):
    form = NewTenantForm
    list_display = ["name", "slug", "suspended", "created_at"]
    list_filter = ["suspended"]
    search_fields = ["slug", "name"]
    ordering = ["slug"]
    fixed = ["slug", "suspended"]
    actions = [
        action("Suspend", lambda actor, tenant: set_suspended(actor, tenant, True)),
        action("Resume", lambda actor, tenant: set_suspended(actor, tenant, False)),
        "export",
    ]
    update = staticmethod(update_tenant)
    remove = staticmethod(deleting.delete_tenant)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["slug", "name", "suspended", "max_running"] if obj else ["slug", "name", "owner", "owner_email"]

    def create(self, actor: User, owner_email: str, **fields: Any) -> Any:
        tenant = create_tenant(actor, **fields)
        if not owner_email:
            return tenant
        return tenant, {"Invitation link": invitations.invite(actor, tenant, owner_email, Role.OWNER)[1]}

    def delete_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> Any:
        # Without Django's transaction around it: the suspension must be committed before the rows go.
        return self._delete_view(request, object_id, extra_context)  # type: ignore[attr-defined]

    @admin.action(description="Export")
    def export(self, request: Any, tenants: Any) -> FileResponse:
        if len(tenants) != 1:
            raise ValidationError("Choose one tenant to export.")
        archive = TemporaryFile()  # noqa: SIM115 (the response closes it)
        exporting.export_tenant(request.user, tenants[0], archive)
        archive.seek(0)
        return FileResponse(archive, as_attachment=True, filename=f"{tenants[0].slug}.zip")


@admin.register(Member)
class MemberAdmin(TenantRowsAdmin):
    fields = ["tenant", "user", "role"]
    list_display = ["user", "role"]
    list_filter = ["role"]
    search_fields = ["user__username", "user__email"]
    fixed = ["tenant", "user"]
    create = staticmethod(members.add_member)
    update = staticmethod(members.set_role)
    remove = staticmethod(members.remove_member)


@admin.register(ApproverGroup)
class ApproverGroupAdmin(TenantRowsAdmin):
    fields = ["tenant", "name", "members"]
    list_display = ["name"]
    search_fields = ["name"]
    fixed = ["tenant", "name"]
    create = staticmethod(members.create_group)
    update = staticmethod(members.set_group_members)
    remove = staticmethod(members.delete_group)

    def formfield_for_manytomany(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        choices = Member.objects.select_related("tenant", "user").order_by("tenant__slug", "user__username")
        field: Any = super().formfield_for_manytomany(db_field, request, queryset=choices, **kwargs)
        field.label_from_instance = lambda member: f"{member.tenant.slug}: {member}"
        return field


@admin.register(Invitation)
class InvitationAdmin(TenantRowsAdmin):
    fields = ["tenant", "email", "role"]
    list_display = ["email", "role", "invited_by", "expires_at"]
    search_fields = ["email"]
    remove = staticmethod(invitations.withdraw_invitation)

    def create(self, actor: User, **fields: Any) -> Any:
        invitation, link = invitations.invite(actor, **fields)
        return invitation, {"Invitation link": link}
