from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from hall_console.api.base import Plain, Resource, Row
from hall_platform.people.models import User
from hall_platform.tenants.access import Permission, access_tenants, require, require_operator
from hall_platform.tenants.actions import create_tenant, set_suspended, update_tenant
from hall_platform.tenants.deleting import delete_tenant
from hall_platform.tenants.models import Tenant


class Username(serializers.CharField):
    def run_validation(self, data: Any = serializers.empty) -> Any:
        if user := User.objects.filter(username__iexact=super().run_validation(data)).first():
            return user
        raise serializers.ValidationError("Nobody has this username.")


class PersonSerializer(Row):
    operator = serializers.BooleanField(source="is_superuser")

    class Meta:
        model = User
        fields = ["username", "email", "operator"]


class Me(Resource):
    serializer_class = PersonSerializer

    def retrieve(self, request: Request) -> Response:
        """The person whose token this is."""
        return self.show(self.actor)


class TenantSerializer(Row):
    class Meta:
        model = Tenant
        fields = ["slug", "name", "suspended", "max_running", "created_at"]
        read_only_fields = ["slug", "suspended"]


class NewTenantSerializer(Plain):
    slug = serializers.CharField(max_length=63)
    name = serializers.CharField(max_length=200, required=False)
    owner = Username(required=False, help_text="The username of its first owner. To bring in someone new, invite them.")


class Tenants(ListModelMixin, RetrieveModelMixin, Resource):
    """The tenants that you belong to; for an operator, all of them."""

    serializer_class = TenantSerializer
    lookup_field, lookup_url_kwarg, lookup_value_converter = "slug", "tenant", "slug"
    ordering = ("slug",)

    def get_queryset(self) -> Any:
        return access_tenants(self.request.user)  # type: ignore[arg-type]

    @extend_schema(request=NewTenantSerializer)
    def create(self, request: Request) -> Response:
        """For operators."""
        require_operator(self.actor)
        return self.created(create_tenant(self.actor, **self.body(NewTenantSerializer)))

    def partial_update(self, request: Request, **route: Any) -> Response:
        """An owner may change `name`, and an operator `max_running` too."""
        tenant = self.get_object()
        require(self.actor, tenant.pk, Permission.MANAGE)
        update_tenant(self.actor, tenant, **self.body())
        return self.show(tenant)

    def destroy(self, request: Request, **route: Any) -> Response:
        """Deletes the tenant with all its rows and files. For operators."""
        delete_tenant(self.actor, self.get_object())
        return self.gone()

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def suspend(self, request: Request, **route: Any) -> Response:
        """Its agents refuse every caller, and its members may only look. For operators."""
        set_suspended(self.actor, tenant := self.get_object(), True)
        return self.show(tenant)

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def resume(self, request: Request, **route: Any) -> Response:
        """For operators."""
        set_suspended(self.actor, tenant := self.get_object(), False)
        return self.show(tenant)
