"""Finds everything that a tenant holds, in any app and in storage."""

from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.core.files.storage import default_storage
from django.db import models

from hall_platform.tenants.models import Tenant


def is_owned(model: type[models.Model]) -> bool:
    return any(field.attname == "tenant_id" for field in model._meta.concrete_fields)


def owned_rows(tenant: Tenant) -> list[models.QuerySet[Any]]:
    owned = [model for model in apps.get_models() if is_owned(model) and not model._meta.proxy]
    return [model._base_manager.filter(tenant_id=tenant.pk) for model in owned]


def dependent_rows(tenant: Tenant) -> Iterator[models.QuerySet[Any]]:
    """Tables with no tenant column, whose rows each belong to a row that has one, as events do to a task."""
    for model in apps.get_models():
        if not is_owned(model) and not model._meta.proxy:
            keys: list[Any] = [field for field in model._meta.concrete_fields if field.is_relation and not field.null]
            if owner := next((key for key in keys if is_owned(key.related_model)), None):
                yield model._base_manager.filter(**{f"{owner.name}__tenant_id": tenant.pk})


def files_under(folder: str) -> Iterator[str]:
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    yield from (f"{folder}/{name}" for name in files)
    for name in folders:
        yield from files_under(f"{folder}/{name}")
