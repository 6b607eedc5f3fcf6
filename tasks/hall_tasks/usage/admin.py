from django.contrib import admin

from hall_platform.administration import TenantRowsAdmin
from hall_tasks.usage.models import DailyUsage


@admin.register(DailyUsage)
class DailyUsageAdmin(TenantRowsAdmin):
    list_display = ["day", "agent", "tasks", "completed", "failed", "stored_bytes"]
    list_filter = ["day"]
    search_fields = ["agent__slug"]
    ordering = ["-day"]
