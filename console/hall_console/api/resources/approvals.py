from typing import Any

from django.db.models import Prefetch
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from hall_console.api.base import Plain, Row, TenantResource
from hall_console.api.models import Reach
from hall_platform.tenants.access import Permission
from hall_tasks.approvals import actions
from hall_tasks.approvals.deciders import waiting_for
from hall_tasks.approvals.models import Approval, ApprovalStatus, Vote


class VoteSerializer(Row):
    user = serializers.CharField(source="user.username")
    edits = serializers.JSONField(help_text="For each edited field, its value before and after.")

    class Meta:
        model = Vote
        fields = ["user", "verdict", "revision", "comment", "edits", "at"]


class ApprovalSerializer(Row):
    task = serializers.UUIDField(source="task_id")
    agent = serializers.CharField(source="agent.slug")
    requester = serializers.CharField(source="requester.username", allow_null=True)
    details = serializers.JSONField(allow_null=True, help_text="With the latest edits; or a question's answer.")
    editable = serializers.ListField(child=serializers.CharField())
    schema = serializers.JSONField(allow_null=True, help_text="Of the editable fields, or of a question's answer.")
    votes = VoteSerializer(many=True)
    link = serializers.CharField()

    class Meta:
        model = Approval
        fields = ["id", "kind", "status", "title", "details", "revision", "editable", "schema", "task", "agent"]
        fields += ["requester", "group", "quorum", "confirm", "escalate_to", "escalated", "stuck", "votes", "link"]
        fields += ["created_at", "expires_at", "closed_at"]


class ApprovalFilters(Plain):
    status = serializers.ChoiceField(ApprovalStatus.choices, required=False)
    task = serializers.UUIDField(required=False)
    waiting_for_me = serializers.BooleanField(required=False)


class DenialSerializer(Plain):
    revision = serializers.IntegerField(default=1, help_text="The revision that you saw. If it is old, you get 409.")
    comment = serializers.CharField(default="", allow_blank=True, max_length=actions.MAX_COMMENT)


class AssentSerializer(DenialSerializer):
    edits = serializers.DictField(required=False, help_text="New values of editable fields. They reset earlier votes.")


class AnswerSerializer(Plain):
    value = serializers.JSONField(allow_null=True)


class Approvals(ListModelMixin, RetrieveModelMixin, TenantResource):
    """Requests for a decision, and questions put to a group. Deciding takes a token with the reach `decide`."""

    model, serializer_class, filters = Approval, ApprovalSerializer, ApprovalFilters
    ordering, lookup_value_converter = ("-created_at", "-id"), "uuid"
    writes, write_reach = Permission.VIEW, Reach.DECIDE  # the request itself says who may decide
    other_errors = {"409": "It was decided, edited or closed meanwhile."}

    def get_queryset(self) -> Any:
        wanted = dict(self.query())
        rows = waiting_for(self.actor) if wanted.pop("waiting_for_me", False) else Approval.objects.all()
        votes = Prefetch("votes", Vote.objects.select_related("user"))
        return rows.filter(tenant=self.tenant, **wanted).select_related("agent", "requester").prefetch_related(votes)

    @extend_schema(request=AssentSerializer)
    @action(["POST"], detail=True)
    def approve(self, request: Request, **route: Any) -> Response:
        """It stays open until its quorum is met."""
        actions.approve(self.actor, self.get_object(), **self.body(AssentSerializer))
        return self.show(self.get_object())

    @extend_schema(request=DenialSerializer)
    @action(["POST"], detail=True)
    def deny(self, request: Request, **route: Any) -> Response:
        """One denial is enough, whatever the quorum."""
        actions.deny(self.actor, self.get_object(), **self.body(DenialSerializer))
        return self.show(self.get_object())

    @extend_schema(request=AnswerSerializer)
    @action(["POST"], detail=True)
    def answer(self, request: Request, **route: Any) -> Response:
        """For a request of the kind `form`."""
        actions.answer(self.actor, self.get_object(), **self.body(AnswerSerializer))
        return self.show(self.get_object())
