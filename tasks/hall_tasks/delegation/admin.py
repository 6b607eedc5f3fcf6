from django.contrib import admin

from hall_platform.administration import TenantRowsAdmin
from hall_tasks.delegation.models import Grant, Link


@admin.register(Grant)
class GrantAdmin(TenantRowsAdmin):
    list_display = ["agent", "grantee", "created_at"]
    search_fields = ["agent__slug", "grantee__slug"]


@admin.register(Link)
class LinkAdmin(TenantRowsAdmin):
    list_display = ["agent", "parent_id", "child_id", "state", "created_at", "failing_since"]
    list_select_related = ["tenant"]  # type: ignore[assignment]
    search_fields = ["agent", "=child_id"]
    exclude = ["reply"]
