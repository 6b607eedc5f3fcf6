"""Filtering and exporting the audit log."""

import json
from collections.abc import Iterator
from datetime import datetime

from django.db.models import Q, QuerySet

from hall_platform.audit.log import Actor
from hall_platform.audit.models import AuditEntry
from hall_platform.spreadsheets import csv_lines
from hall_platform.tenants.access import Permission, access_rows
from hall_platform.tenants.models import Tenant


def access_audit(
    actor: Actor,
    tenant: Tenant,
    *,
    who: str = "",
    action: str = "",
    target: str = "",
    since: datetime | None = None,
    until: datetime | None = None,
) -> QuerySet[AuditEntry]:
    """Newest first. `action` is a whole name, such as `key.issued`, or its first word."""
    entries = access_rows(actor, tenant, AuditEntry, Permission.MANAGE).order_by("-id")
    filters = {"actor__iexact": who, "target__icontains": target, "at__gte": since, "at__lt": until}
    if action:
        entries = entries.filter(Q(action=action) | Q(action__startswith=f"{action}."))
    return entries.filter(**{lookup: value for lookup, value in filters.items() if value})


def audit_csv(entries: QuerySet[AuditEntry]) -> Iterator[str]:
    columns = ["at", "tenant__slug", "actor", "actor_kind", "action", "target", "details"]
    rows = (
        [at.isoformat(), *rest, json.dumps(details, ensure_ascii=False)]
        for at, *rest, details in entries.values_list(*columns).iterator()
    )
    return csv_lines([column.removesuffix("__slug") for column in columns], rows)
