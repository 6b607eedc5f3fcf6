"""Usage and the audit log."""

from typing import Any

from rest_framework import serializers
from rest_framework.mixins import ListModelMixin

from hall_console.api.base import Plain, Row, TenantResource
from hall_platform.audit.models import AuditEntry
from hall_platform.audit.reading import access_audit
from hall_platform.tenants.access import Permission
from hall_tasks.usage.models import DailyUsage


class UsageSerializer(Row):
    agent = serializers.CharField(source="agent.slug")

    class Meta:
        model = DailyUsage
        fields = ["day", "agent", "tasks", "completed", "failed", "stored_bytes"]


class UsageFilters(Plain):
    agent = serializers.CharField(source="agent__slug", required=False)
    since = serializers.DateField(source="day__gte", required=False)
    until = serializers.DateField(source="day__lte", required=False, help_text="The last day that is included.")


class Usage(ListModelMixin, TenantResource):
    """The tasks that each agent accepted on each day (UTC), newest first."""

    model, serializer_class, filters, ordering = DailyUsage, UsageSerializer, UsageFilters, ("-day", "-id")

    def get_queryset(self) -> Any:
        return super().get_queryset().select_related("agent")


class AuditEntrySerializer(Row):
    class Meta:
        model = AuditEntry
        fields = ["id", "at", "actor", "actor_kind", "action", "target", "details"]


class AuditFilters(Plain):
    who = serializers.CharField(required=False)
    action = serializers.CharField(required=False, help_text="A whole name, such as `key.issued`, or its first word.")
    target = serializers.CharField(required=False)
    since = serializers.DateTimeField(required=False)
    until = serializers.DateTimeField(required=False)


class Audit(ListModelMixin, TenantResource):
    """Who did what, newest first."""

    model, serializer_class, filters, ordering = AuditEntry, AuditEntrySerializer, AuditFilters, ("-id",)
    reads = Permission.MANAGE

    def get_queryset(self) -> Any:
        return access_audit(self.actor, self.tenant, **self.query())
