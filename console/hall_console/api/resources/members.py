from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from hall_console.api.base import Plain, Row, TenantResource, id_of
from hall_console.api.resources.tenants import Username
from hall_platform.tenants import invitations, members
from hall_platform.tenants.access import Permission, require, require_operator
from hall_platform.tenants.models import ApproverGroup, Invitation, Member, Role


class MemberSerializer(Row):
    username = serializers.CharField(source="user.username", read_only=True)
    email = serializers.CharField(source="user.email", read_only=True)
    groups: Any = serializers.SlugRelatedField(slug_field="name", many=True, read_only=True)

    class Meta:
        model = Member
        fields = ["id", "username", "email", "role", "groups"]


class NewMemberSerializer(Plain):
    username = Username()
    role = serializers.ChoiceField(Role.choices)


class Members(ListModelMixin, RetrieveModelMixin, TenantResource):
    """People's places in a tenant."""

    model, serializer_class = Member, MemberSerializer
    writes = Permission.VIEW  # anyone may leave

    def get_queryset(self) -> Any:
        return super().get_queryset().select_related("user").prefetch_related("groups")

    @extend_schema(request=NewMemberSerializer)
    def create(self, request: Request, **route: Any) -> Response:
        """For operators. Owners send an invitation."""
        require_operator(self.actor)  # before the body is read, whose errors would tell who has an account
        given = self.body(NewMemberSerializer)
        return self.created(members.add_member(self.actor, self.tenant, given["username"], given["role"]))

    def partial_update(self, request: Request, **route: Any) -> Response:
        require(self.actor, self.tenant.pk, Permission.MANAGE)
        member = self.get_object()
        if role := self.body().get("role"):
            members.set_role(self.actor, member, role)
        return self.show(member)

    def destroy(self, request: Request, **route: Any) -> Response:
        """An owner may remove anyone but the last owner, and anyone may leave."""
        members.remove_member(self.actor, self.get_object())
        return self.gone()


class InvitationSerializer(Row):
    class Meta:
        model = Invitation
        fields = ["id", "email", "role", "expires_at"]
        read_only_fields = ["expires_at"]


class SentInvitationSerializer(InvitationSerializer):
    link = serializers.CharField(help_text="Shown only this once.")

    class Meta(InvitationSerializer.Meta):
        fields = [*InvitationSerializer.Meta.fields, "link"]


class Invitations(ListModelMixin, TenantResource):
    """Offers of membership that are not yet accepted."""

    model, serializer_class, reads = Invitation, InvitationSerializer, Permission.MANAGE

    @extend_schema(responses={201: SentInvitationSerializer})
    def create(self, request: Request, **route: Any) -> Response:
        """Emails a link, and returns it too."""
        invitation, link = invitations.invite(self.actor, self.tenant, **self.body())
        return self.created(invitation, link=link)

    def destroy(self, request: Request, **route: Any) -> Response:
        invitations.withdraw_invitation(self.actor, self.get_object())
        return self.gone()


class GroupSerializer(Row):
    members = id_of(Member, many=True, required=False)

    class Meta:
        model = ApproverGroup
        fields = ["id", "name", "members"]


class GroupMembersSerializer(Plain):
    members = id_of(Member, many=True)


class Groups(ListModelMixin, RetrieveModelMixin, TenantResource):
    """The groups that skills name when they ask people."""

    model, serializer_class = ApproverGroup, GroupSerializer

    def get_queryset(self) -> Any:
        return super().get_queryset().prefetch_related("members")

    def create(self, request: Request, **route: Any) -> Response:
        return self.created(members.create_group(self.actor, self.tenant, **self.body()))

    @extend_schema(request=GroupMembersSerializer)
    def partial_update(self, request: Request, **route: Any) -> Response:
        """Replaces its members."""
        group = self.get_object()
        if given := self.body(GroupMembersSerializer):
            members.set_group_members(self.actor, group, given["members"])
        return self.show(group)

    def destroy(self, request: Request, **route: Any) -> Response:
        members.delete_group(self.actor, self.get_object())
        return self.gone()
