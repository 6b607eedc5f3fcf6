from django.apps import AppConfig
from django.db.models.signals import post_migrate

from hall_platform.changes import install_triggers


class TenantsConfig(AppConfig):
    name = "hall_platform.tenants"

    def ready(self) -> None:
        post_migrate.connect(install_triggers, sender=self)
