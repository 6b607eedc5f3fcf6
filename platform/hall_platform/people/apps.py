from typing import Any

from django.apps import AppConfig
from django.core.management import call_command
from django.db.models.signals import post_migrate


def create_cache_table(using: str, **_: Any) -> None:
    call_command("createcachetable", database=using, verbosity=0)


class PeopleConfig(AppConfig):
    name = "hall_platform.people"

    def ready(self) -> None:
        from hall_platform.people import receivers  # noqa: F401

        post_migrate.connect(create_cache_table, sender=self)
