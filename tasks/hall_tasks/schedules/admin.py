from django.contrib import admin

from hall_platform.administration import TenantRowsAdmin
from hall_tasks.schedules.models import Schedule


@admin.register(Schedule)
class ScheduleAdmin(TenantRowsAdmin):
    list_display = ["agent", "cron", "time_zone", "next_at", "last_at", "last_error"]
    search_fields = ["agent__slug"]
    readonly_fields = ["created_by", "next_at", "last_at", "last_task_id", "last_error"]
