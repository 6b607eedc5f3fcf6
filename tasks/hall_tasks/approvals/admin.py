from django.contrib import admin

from hall_platform.administration import TenantRowsAdmin
from hall_tasks.approvals.models import Approval


@admin.register(Approval)
class ApprovalAdmin(TenantRowsAdmin):
    """Read-only: running the platform gives no say in a team's decisions."""

    list_display = ["title", "status", "stuck", "agent", "created_at", "expires_at"]
    list_filter = ["status", "stuck", "kind"]
    list_select_related = ["tenant", "agent"]  # type: ignore[assignment]
    search_fields = ["title"]
    ordering = ["-created_at"]
