from tempfile import TemporaryFile
from typing import Any

from django.contrib import admin
from django.http import FileResponse, HttpRequest

from hall_platform.administration import TenantRowsAdmin
from hall_platform.audit.models import AuditEntry
from hall_platform.audit.reading import audit_csv


@admin.register(AuditEntry)
class AuditEntryAdmin(TenantRowsAdmin):
    list_display = ["at", "actor", "action", "target"]
    list_filter = ["at", "actor_kind", "action"]
    list_select_related = ["tenant"]  # type: ignore[assignment]
    search_fields = ["actor", "action", "target"]
    readonly_fields = ["at"]
    show_full_result_count = False
    actions = ["export"]

    @admin.action(description="Export as CSV")
    def export(self, request: HttpRequest, entries: Any) -> FileResponse:
        table = TemporaryFile()  # noqa: SIM115 (the response closes it)
        table.writelines(line.encode() for line in audit_csv(entries))
        table.seek(0)
        return FileResponse(table, as_attachment=True, filename="audit.csv")
