import uuid
from typing import Any

import msgspec
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from agenthall.wire import TaskState
from hall_agents.catalog.models import Agent
from hall_console.api.base import Plain, Row, TenantResource, id_of
from hall_console.web.tasks.finding import find_tasks, real_tasks
from hall_console.web.tasks.timeline import visible_kinds
from hall_platform.callers.models import Caller
from hall_platform.tenants.access import Permission, find_or_404, permissions_of
from hall_tasks import actions
from hall_tasks.files.references import with_links
from hall_tasks.snapshots import Snapshot, Wanted, read_snapshots
from hall_tasks.store.models import Event, EventKind, Task


class AgentName(serializers.CharField):
    def run_validation(self, data: Any = serializers.empty) -> Any:
        if agent := Agent.objects.filter(slug=super().run_validation(data)).first():
            return agent
        raise serializers.ValidationError("The tenant has no such agent.")


class TaskSerializer(Row):
    agent = serializers.CharField(source="agent.slug")
    requester = serializers.CharField(source="requester.username", allow_null=True)

    class Meta:
        model = Task
        fields = ["id", "agent", "skill", "state", "caller", "requester", "context_id", "created_at", "status_at"]
        read_only_fields = ["caller", "skill"]


class WholeTaskSerializer(TaskSerializer):
    a2a = serializers.SerializerMethodField(help_text="The A2A Task, as its caller sees it.")

    class Meta(TaskSerializer.Meta):
        fields = [*TaskSerializer.Meta.fields, "a2a"]

    def get_a2a(self, task: Task) -> dict[str, Any] | None:
        [found] = read_snapshots([Wanted(str(task.pk), task.agent_id, task.caller_id)])
        return msgspec.json.decode(found.to_json()) if isinstance(found, Snapshot) else None


class TaskFilters(Plain):
    state = serializers.ChoiceField([str(state) for state in list(TaskState)[1:]], required=False)
    agent = AgentName(required=False)
    caller = id_of(Caller, required=False)
    text = serializers.CharField(required=False, max_length=256, help_text="In the first message, or a context id.")


class Tasks(TenantResource):
    """The tasks of all the tenant's callers."""

    model, serializer_class, filters = Task, TaskSerializer, TaskFilters
    writes = Permission.VIEW  # anyone may cancel or repeat their own
    lookup_value_converter = "uuid"

    def get_queryset(self) -> Any:
        return real_tasks().select_related("tenant", "agent", "requester")

    def list(self, request: Request, **route: Any) -> Response:
        """Newest first. A filtered page can be short or empty and still have a next one."""
        position, size = self.cursors.begin(request)
        found = find_tasks(before=uuid.UUID(position[0]) if position else None, size=size, **self.query())
        if found.older:
            self.cursors.continue_after([found.older])
        rows = self.get_queryset().filter(pk__in=[task.pk for task in found.tasks]).order_by("-id")
        return self.get_paginated_response(TaskSerializer(rows, many=True).data)

    @extend_schema(responses=WholeTaskSerializer)
    def retrieve(self, request: Request, **route: Any) -> Response:
        return self.show(self.get_object(), WholeTaskSerializer)

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def cancel(self, request: Request, **route: Any) -> Response:
        """For developers, owners, and the task's requester."""
        actions.cancel_task(self.actor, self.get_object())
        return self.show(self.get_object())

    @extend_schema(request=None, responses={201: TaskSerializer})
    @action(["POST"], detail=True, url_path="run-again")
    def run_again(self, request: Request, **route: Any) -> Response:
        """Starts a new task from the same opening message, with you as its caller."""
        return self.created(actions.run_again(self.actor, self.get_object()))


class EventSerializer(Plain):
    seq = serializers.IntegerField()
    kind = serializers.CharField(help_text="message, status, progress, artifact, chunk or traceback")
    at = serializers.DateTimeField()
    last = serializers.BooleanField(help_text="The artifact ends here.")
    body = serializers.SerializerMethodField(help_text="An A2A Message, TaskStatus or Artifact; or a traceback's text.")

    @extend_schema_field(OpenApiTypes.ANY)
    def get_body(self, event: Event) -> Any:
        is_text = event.kind == EventKind.TRACEBACK
        return event.body if is_text else msgspec.json.decode(with_links(event.body, event.task_id))


class Events(ListModelMixin, TenantResource):
    """A task's log, oldest first. Only developers and owners see tracebacks."""

    model, serializer_class, ordering = Event, EventSerializer, ("seq",)

    def get_queryset(self) -> Any:
        develops = Permission.DEVELOP in permissions_of(self.actor, self.tenant.pk)
        kinds = [*visible_kinds(develops), EventKind.CHUNK]
        return Event.objects.filter(task=find_or_404(real_tasks(), pk=self.kwargs["id"]), kind__in=kinds)
