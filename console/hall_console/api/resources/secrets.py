from typing import Any

from rest_framework import serializers
from rest_framework.mixins import ListModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from hall_console.api.base import Row, TenantResource
from hall_platform.secrets.actions import MAX_LENGTH, delete_secret, set_secret
from hall_platform.secrets.models import Secret
from hall_platform.tenants.access import Permission


class SecretSerializer(Row):
    value = serializers.CharField(write_only=True, trim_whitespace=False, max_length=MAX_LENGTH)

    class Meta:
        model = Secret
        fields = ["name", "value", "updated_at"]
        read_only_fields = ["name"]


class Secrets(ListModelMixin, TenantResource):
    """Values that a tenant's skills can read, and nobody else."""

    model, serializer_class, ordering = Secret, SecretSerializer, ("name",)
    reads = writes = Permission.DEVELOP
    lookup_field, lookup_url_kwarg, lookup_value_converter = "name", "name", "str"

    def get_queryset(self) -> Any:
        return super().get_queryset().defer("value")

    def update(self, request: Request, name: str, **route: Any) -> Response:
        """Creates or replaces it."""
        return self.show(set_secret(self.actor, self.tenant, name, self.body()["value"]))

    def destroy(self, request: Request, **route: Any) -> Response:
        delete_secret(self.actor, self.get_object())
        return self.gone()
