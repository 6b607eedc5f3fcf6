from typing import Any
from urllib.parse import urlsplit

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from hall_console.api.base import Plain, Row, TenantResource
from hall_platform.tenants.access import Permission, find_or_404
from hall_tasks.webhooks.actions import access_attempts, redeliver
from hall_tasks.webhooks.models import Attempt, Webhook


class WebhookSerializer(Row):
    task = serializers.UUIDField(source="task_id")
    host = serializers.SerializerMethodField(help_text="The rest of the address often holds a secret.")
    status = serializers.CharField(help_text="delivered, sending, retrying or given up")

    class Meta:
        model = Webhook
        fields = ["id", "task", "name", "host", "status", "first_seq", "cursor", "last_seq", "created_at"]

    def get_host(self, webhook: Webhook) -> str:
        return urlsplit(webhook.url).hostname or ""


class WebhookFilters(Plain):
    task = serializers.UUIDField(required=False)


class RedeliverySerializer(Plain):
    from_seq = serializers.IntegerField(required=False, help_text="By default what is outstanding, or else all.")


def _webhooks() -> Any:
    return Webhook.objects.filter(task__trial=False).defer("credentials")


class Webhooks(ListModelMixin, RetrieveModelMixin, TenantResource):
    """The push notification configs that callers have set on their tasks."""

    model, serializer_class, filters, writes = Webhook, WebhookSerializer, WebhookFilters, Permission.DEVELOP
    ordering, lookup_value_converter = ("-task_id", "-id"), "uuid"

    def get_queryset(self) -> Any:
        return _webhooks().filter(**self.query())

    @extend_schema(request=RedeliverySerializer)
    @action(["POST"], detail=True)
    def redeliver(self, request: Request, **route: Any) -> Response:
        """Sends an event and all later ones again, with the ids that they had."""
        redeliver(self.actor, self.get_object(), **self.body(RedeliverySerializer))
        return self.show(self.get_object())


class AttemptSerializer(Row):
    class Meta:
        model = Attempt
        fields = ["at", "seq", "status", "error", "milliseconds"]


class Attempts(ListModelMixin, TenantResource):
    """The requests made to a webhook, newest first."""

    model, serializer_class, ordering = Attempt, AttemptSerializer, ("-at", "-seq")

    def get_queryset(self) -> Any:
        return access_attempts(self.actor, find_or_404(_webhooks(), pk=self.kwargs["id"]))
