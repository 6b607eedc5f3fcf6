from typing import Any

from django.apps import AppConfig
from django.db import connections
from django.db.models.signals import post_migrate

# Foreign keys are checked at commit, so deleting a tenant's row first is the one way to remove its entries.
APPEND_ONLY = """
CREATE OR REPLACE FUNCTION audit_is_append_only() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP = 'DELETE' THEN
        IF OLD.tenant_id IS NOT NULL AND NOT EXISTS (SELECT FROM tenants_tenant WHERE id = OLD.tenant_id) THEN
            RETURN OLD;
        END IF;
    END IF;
    RAISE EXCEPTION 'The audit log is append-only.' USING ERRCODE = 'integrity_constraint_violation';
END $$;
CREATE OR REPLACE TRIGGER append_only_rows BEFORE UPDATE OR DELETE ON audit_auditentry
    FOR EACH ROW EXECUTE FUNCTION audit_is_append_only();
CREATE OR REPLACE TRIGGER append_only_table BEFORE TRUNCATE ON audit_auditentry
    EXECUTE FUNCTION audit_is_append_only();
"""


def make_append_only(using: str, **_: Any) -> None:
    connection = connections[using]
    if "audit_auditentry" in connection.introspection.table_names():
        with connection.cursor() as cursor:
            cursor.execute(APPEND_ONLY)


class AuditConfig(AppConfig):
    name = "hall_platform.audit"

    def ready(self) -> None:
        post_migrate.connect(make_append_only, sender=self)
