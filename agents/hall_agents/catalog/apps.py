from typing import Any

from django.apps import AppConfig
from django.db import connections
from django.db.models.signals import post_migrate

IMMUTABLE = """
CREATE OR REPLACE FUNCTION version_is_immutable() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'A version never changes. Draft another.' USING ERRCODE = 'integrity_constraint_violation';
END $$;
CREATE OR REPLACE TRIGGER immutable BEFORE UPDATE ON catalog_agentversion FOR EACH ROW
    WHEN ((OLD.agent_id, OLD.number, OLD.kind, OLD.source, OLD.settings, OLD.manifest)
        IS DISTINCT FROM (NEW.agent_id, NEW.number, NEW.kind, NEW.source, NEW.settings, NEW.manifest))
    EXECUTE FUNCTION version_is_immutable();
"""


def make_versions_immutable(using: str, **_: Any) -> None:
    connection = connections[using]
    if "catalog_agentversion" in connection.introspection.table_names():
        with connection.cursor() as cursor:
            cursor.execute(IMMUTABLE)


class CatalogConfig(AppConfig):
    name = "hall_agents.catalog"
    verbose_name = "Agents"

    def ready(self) -> None:
        post_migrate.connect(make_versions_immutable, sender=self)
