from datetime import timedelta
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from hall_console.api.base import Plain, Row, TenantResource, id_of
from hall_platform.callers import keys
from hall_platform.callers.actions import create_caller, update_caller
from hall_platform.callers.models import ApiKey, Caller, CallerKind
from hall_platform.digests import digest_of
from hall_platform.oauth import actions as oauth
from hall_platform.oauth.models import Flow, OAuthClient
from hall_platform.tenants.access import Permission


class CallerSerializer(Row):
    class Meta:
        model = Caller
        fields = ["id", "name", "kind", "all_agents", "agents", "scopes", "disabled", "created_at"]


class NewCallerSerializer(Row):
    class Meta:
        model = Caller
        fields = ["name", "all_agents", "agents", "scopes"]


class CallerFilters(Plain):
    kind = serializers.ChoiceField(CallerKind.choices, required=False)
    name = serializers.CharField(required=False)


class Callers(ListModelMixin, RetrieveModelMixin, TenantResource):
    """Whoever sends tasks. A caller may call only the agents that it is granted."""

    model, serializer_class, filters, reads = Caller, CallerSerializer, CallerFilters, Permission.MANAGE

    def get_queryset(self) -> Any:
        return super().get_queryset().exclude(kind=CallerKind.GATE)

    @extend_schema(request=NewCallerSerializer)
    def create(self, request: Request, **route: Any) -> Response:
        return self.created(create_caller(self.actor, self.tenant, **self.body(NewCallerSerializer)))

    def partial_update(self, request: Request, **route: Any) -> Response:
        """A caller is disabled and never deleted, since its tasks name it."""
        update_caller(self.actor, caller := self.get_object(), **self.body())
        return self.show(caller)


class OfCaller(Plain):
    caller = id_of(Caller, required=False)


class KeySerializer(Row):
    caller = id_of(Caller)
    status = serializers.CharField(read_only=True)

    class Meta:
        model = ApiKey
        fields = ["id", "caller", "hint", "status", "created_at", "expires_at", "last_used_on"]


class IssuedKeySerializer(KeySerializer):
    key = serializers.CharField(help_text="Shown only this once.")

    class Meta(KeySerializer.Meta):
        fields = [*KeySerializer.Meta.fields, "key"]


class RotationSerializer(Plain):
    overlap_seconds = serializers.IntegerField(
        min_value=0, max_value=365 * 86400, default=86400, help_text="How long the old key goes on working."
    )


class Keys(ListModelMixin, RetrieveModelMixin, TenantResource):
    """Callers' API keys. Whoever makes one is the requester of its tasks."""

    model, serializer_class, filters, reads = ApiKey, KeySerializer, OfCaller, Permission.MANAGE

    def get_queryset(self) -> Any:
        return super().get_queryset().exclude(caller__kind=CallerKind.GATE)

    @extend_schema(responses={201: IssuedKeySerializer})
    def create(self, request: Request, **route: Any) -> Response:
        return self._issued(keys.issue_key(self.actor, **self.body()))

    @extend_schema(request=RotationSerializer, responses={201: IssuedKeySerializer})
    @action(["POST"], detail=True)
    def rotate(self, request: Request, **route: Any) -> Response:
        """Issues a new key with the old one's lifetime."""
        key, overlap = self.get_object(), timedelta(seconds=self.body(RotationSerializer)["overlap_seconds"])
        return self._issued(keys.rotate_key(self.actor, key, overlap=overlap))

    def destroy(self, request: Request, **route: Any) -> Response:
        """Revokes it. It stays in the list."""
        keys.revoke_key(self.actor, self.get_object())
        return self.gone()

    def _issued(self, secret: str) -> Response:
        return self.created(ApiKey.objects.get(digest=digest_of(secret)), key=secret)


class ClientSerializer(Row):
    caller = id_of(Caller)
    client_id = serializers.CharField(read_only=True)
    flow = serializers.ChoiceField(Flow.choices, required=False)
    redirect_uris = serializers.ListField(child=serializers.CharField(), required=False, write_only=True)
    public = serializers.BooleanField(required=False, write_only=True, help_text="It cannot keep a secret.")

    class Meta:
        model = OAuthClient
        fields = ["id", "caller", "client_id", "flow", "redirect_uris", "public", "created_at"]


class RegisteredClientSerializer(ClientSerializer):
    client_secret = serializers.CharField(help_text="Shown only this once.")

    class Meta(ClientSerializer.Meta):
        fields = [*ClientSerializer.Meta.fields, "client_secret"]


class Clients(ListModelMixin, TenantResource):
    """Callers' OAuth2 clients."""

    model, serializer_class, filters, reads = OAuthClient, ClientSerializer, OfCaller, Permission.MANAGE

    def get_queryset(self) -> Any:
        return super().get_queryset().select_related("application")

    @extend_schema(responses={201: RegisteredClientSerializer})
    def create(self, request: Request, **route: Any) -> Response:
        client, secret = oauth.register_client(self.actor, **self.body())
        return self.created(client, client_secret=secret)

    def destroy(self, request: Request, **route: Any) -> Response:
        """Its tokens end with it."""
        oauth.delete_client(self.actor, self.get_object())
        return self.gone()
