from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from hall_console.api.base import Plain, Row, TenantResource
from hall_console.api.resources.tasks import AgentName
from hall_console.web.tasks.finding import real_tasks
from hall_platform.tenants.access import Permission, find_or_404
from hall_tasks.delegation.actions import grant_agent, revoke_grant, task_tree
from hall_tasks.delegation.models import Grant
from hall_tasks.schedules.actions import create_schedule, delete_schedule, set_paused
from hall_tasks.schedules.models import Schedule


class GrantSerializer(Row):
    agent = AgentName()
    grantee = serializers.CharField(source="grantee.slug", max_length=63, help_text="The other tenant's slug.")

    class Meta:
        model = Grant
        fields = ["id", "agent", "grantee", "created_at"]


class Grants(ListModelMixin, TenantResource):
    """Each lets another tenant's agents delegate to one of this tenant's."""

    model, serializer_class, reads = Grant, GrantSerializer, Permission.MANAGE

    def get_queryset(self) -> Any:
        return super().get_queryset().select_related("agent", "grantee")

    def create(self, request: Request, **route: Any) -> Response:
        given = self.body()
        return self.created(grant_agent(self.actor, given["agent"], given["grantee"]["slug"]))

    def destroy(self, request: Request, **route: Any) -> Response:
        revoke_grant(self.actor, self.get_object())
        return self.gone()


class NodeSerializer(Plain):
    depth = serializers.IntegerField(help_text="Its parent is the nearest earlier node that is less deep.")
    agent = serializers.CharField()
    state = serializers.CharField(help_text="Empty if the call started no task.")
    task_id = serializers.UUIDField(allow_null=True, help_text="Only for a task of this tenant.")


class Tree(TenantResource):
    serializer_class, pagination_class = NodeSerializer, None

    def list(self, request: Request, **route: Any) -> Response:
        """The tree of delegation that the task is in, top down. Empty if it stands alone."""
        tree = task_tree(self.actor, find_or_404(real_tasks(), pk=route["id"]))
        return Response(NodeSerializer(tree, many=True).data)


class ScheduleSerializer(Row):
    agent = AgentName()
    created_by = serializers.CharField(read_only=True, help_text="The caller and the requester of its tasks.")

    class Meta:
        model = Schedule
        fields = ["id", "agent", "cron", "time_zone", "message", "skill", "created_by"]
        fields += ["next_at", "last_at", "last_task_id", "last_error"]


class Schedules(ListModelMixin, RetrieveModelMixin, TenantResource):
    """Each starts a task at set times. To change one, delete it and make another."""

    model, serializer_class, writes = Schedule, ScheduleSerializer, Permission.DEVELOP

    def get_queryset(self) -> Any:
        return super().get_queryset().select_related("agent", "created_by")

    def create(self, request: Request, **route: Any) -> Response:
        return self.created(create_schedule(self.actor, **self.body()))

    def destroy(self, request: Request, **route: Any) -> Response:
        delete_schedule(self.actor, self.get_object())
        return self.gone()

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def pause(self, request: Request, **route: Any) -> Response:
        set_paused(self.actor, schedule := self.get_object(), True)
        return self.show(schedule)

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def resume(self, request: Request, **route: Any) -> Response:
        """The times that passed while it was paused start nothing."""
        set_paused(self.actor, schedule := self.get_object(), False)
        return self.show(schedule)
