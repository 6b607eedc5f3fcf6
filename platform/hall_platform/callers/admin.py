from typing import Any

from django.contrib import admin
from django.db import transaction
from django.http import HttpRequest, HttpResponse

from hall_platform.administration import TenantRowsAdmin, action
from hall_platform.callers import actions, keys
from hall_platform.callers.models import ApiKey, Caller, CallerKind, Certificate, Issuer, IssuerClient
from hall_platform.digests import digest_of
from hall_platform.people.models import User


@admin.register(Caller)
class CallerAdmin(TenantRowsAdmin):
    """Callers own tasks, so they are disabled and never deleted."""

    list_display = ["name", "kind", "all_agents", "agents", "scopes", "disabled"]
    list_filter = ["kind", "disabled"]
    search_fields = ["name"]
    fixed = ["tenant"]
    create = staticmethod(actions.create_caller)
    update = staticmethod(actions.update_caller)

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        return ["tenant", "name", "all_agents", "agents", "scopes", *(["disabled"] if obj else [])]


class OfCallerAdmin(TenantRowsAdmin):
    """Names repeat between tenants, so each choice shows its tenant."""

    def formfield_for_foreignkey(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        field: Any = super().formfield_for_foreignkey(db_field, request, **kwargs)
        if db_field.name == "caller":
            field.queryset = Caller.objects.filter(kind=CallerKind.APPLICATION)
        if db_field.name != "tenant":
            field.queryset = field.queryset.select_related("tenant").order_by("tenant__slug", "pk")
            field.label_from_instance = lambda row: f"{row.tenant.slug}: {row}"
        return field


@admin.register(ApiKey)
class ApiKeyAdmin(OfCallerAdmin):
    fields = ["caller", "expires_at"]
    list_display = ["hint", "caller", "status", "expires_at", "last_used_on", "created_by"]
    list_filter = [("revoked_at", admin.EmptyFieldListFilter)]
    search_fields = ["hint", "caller__name"]
    actions = [action("Revoke", keys.revoke_key), "rotate"]

    def create(self, actor: User, **fields: Any) -> Any:
        secret = keys.issue_key(actor, **fields)
        return ApiKey.objects.get(digest=digest_of(secret)), {"API key": secret}

    @admin.action(description="Rotate, with a day's overlap")
    @transaction.atomic
    def rotate(self, request: Any, rows: Any) -> HttpResponse:
        return self.show_once(request, {f"Replaces {key}": keys.rotate_key(request.user, key) for key in rows})


@admin.register(Issuer)
class IssuerAdmin(TenantRowsAdmin):
    list_display = ["url", "audience", "algorithms"]
    search_fields = ["url"]
    fixed = ["tenant", "url"]
    create = staticmethod(actions.trust_issuer)
    update = staticmethod(actions.update_issuer)
    remove = staticmethod(actions.distrust)


@admin.register(IssuerClient)
class IssuerClientAdmin(OfCallerAdmin):
    fields = ["caller", "issuer", "client_id"]
    list_display = ["client_id", "issuer", "caller"]
    search_fields = ["client_id", "issuer__url", "caller__name"]
    create = staticmethod(actions.link_issuer_client)
    remove = staticmethod(actions.distrust)


@admin.register(Certificate)
class CertificateAdmin(OfCallerAdmin):
    fields = ["caller", "identity", "authority"]
    list_display = ["identity", "caller"]
    search_fields = ["identity", "caller__name"]
    create = staticmethod(actions.link_certificate)
    remove = staticmethod(actions.distrust)
