"""Everything that a tenant holds, in any app and in storage: exporting it, and deleting it."""

import shutil
from collections.abc import Iterator
from io import TextIOWrapper
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.apps import apps
from django.core import serializers
from django.core.files.storage import default_storage
from django.db import models, transaction
from django.db.models.deletion import get_candidate_relations_to_delete
from django.dispatch import Signal
from django_scopes import scopes_disabled

from hall_platform.audit.log import Actor, record
from hall_platform.encryption import EncryptedTextField
from hall_platform.people.models import User
from hall_platform.tenants.access import Permission, acting
from hall_platform.tenants.actions import set_suspended
from hall_platform.tenants.models import Member, Tenant

# Sent with `tenant` once it is suspended, to stop whatever still writes its rows.
closing_tenant = Signal()
# Sent with `tenant`, inside the deletion's transaction, for rows that no foreign key leads to.
deleting_tenant = Signal()


def _is_owned(model: type[models.Model]) -> bool:
    return any(field.attname == "tenant_id" for field in model._meta.concrete_fields)


def _owned_rows(tenant: Tenant) -> list[models.QuerySet[Any]]:
    owned = [model for model in apps.get_models() if _is_owned(model) and not model._meta.proxy]
    return [model._base_manager.filter(tenant_id=tenant.pk) for model in owned]


def _dependent_rows(tenant: Tenant) -> Iterator[models.QuerySet[Any]]:
    """Tables with no tenant column, whose rows each belong to a row that has one, as events do to a task."""
    for model in apps.get_models():
        if not _is_owned(model) and not model._meta.proxy:
            keys: list[Any] = [field for field in model._meta.concrete_fields if field.is_relation and not field.null]
            if owner := next((key for key in keys if _is_owned(key.related_model)), None):
                yield model._base_manager.filter(**{f"{owner.name}__tenant_id": tenant.pk})


def _files_under(folder: str) -> Iterator[str]:
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    yield from (f"{folder}/{name}" for name in files)
    for name in folders:
        yield from _files_under(f"{folder}/{name}")


def export_tenant(actor: Actor, tenant: Tenant, destination: IO[bytes]) -> None:
    """Writes a ZIP archive: a JSON Lines file for each table, and the stored files. No secret is in it."""
    with acting(actor, tenant.pk, Permission.MANAGE):
        record(tenant.pk, actor, "tenant.exported", tenant.slug)
    with scopes_disabled(), ZipFile(destination, "w", ZIP_DEFLATED) as archive:
        people = User.objects.filter(pk__in=Member.objects.filter(tenant=tenant).values("user"))
        _export_rows(archive, people, ["username", "email", "first_name", "last_name"])
        for rows in [Tenant.objects.filter(pk=tenant.pk), *_owned_rows(tenant), *_dependent_rows(tenant)]:
            fields = [*rows.model._meta.concrete_fields, *rows.model._meta.many_to_many]
            _export_rows(archive, rows, [field.name for field in fields if not _is_secret(field)])
        folder = f"tenants/{tenant.pk}"
        for name in _files_under(folder):
            with (
                default_storage.open(name) as source,
                archive.open(f"files{name.removeprefix(folder)}", "w", force_zip64=True) as copy,
            ):
                shutil.copyfileobj(source, copy)


def _is_secret(field: models.Field[Any, Any]) -> bool:
    return isinstance(field, EncryptedTextField) or field.name == "digest"


def _export_rows(archive: ZipFile, rows: models.QuerySet[Any], fields: list[str]) -> None:
    entry = archive.open(f"{rows.model._meta.label_lower}.jsonl", "w", force_zip64=True)
    with TextIOWrapper(entry, encoding="utf-8") as text:
        serializers.serialize("jsonl", rows.iterator(chunk_size=200), fields=fields, stream=text)


def delete_tenant(actor: Actor, tenant: Tenant) -> None:
    """Removes the tenant with its rows and files. If it fails midway, the tenant is left suspended: run it again."""
    set_suspended(actor, tenant, True)  # only an operator gets past this
    closing_tenant.send(Tenant, tenant=tenant)
    for name in _files_under(f"tenants/{tenant.pk}"):
        default_storage.delete(name)
    with transaction.atomic(), scopes_disabled():
        deleting_tenant.send(Tenant, tenant=tenant)
        tables = _owned_rows(tenant)
        for rows in tables:
            _release(rows, tenant, (rows.model,))
        # Django's own cascade loads every row. These are plain DELETEs, and foreign keys are checked at commit.
        for rows in [Tenant.objects.filter(pk=tenant.pk), *tables]:
            rows._raw_delete(rows.db)
        record(None, actor, "tenant.deleted", tenant.slug)


def _release(rows: models.QuerySet[Any], tenant: Tenant, path: tuple[type[models.Model], ...]) -> None:
    """Detaches or deletes whatever points at `rows` and is not itself the tenant's."""
    for relation in get_candidate_relations_to_delete(rows.model._meta):
        field: Any = relation.remote_field
        model = field.model
        pointing = model._base_manager.filter(**{f"{field.name}__in": rows})
        if _is_owned(model):
            pointing = pointing.exclude(tenant_id=tenant.pk)
        if field.null and (_is_owned(model) or field.remote_field.on_delete is not models.CASCADE):
            pointing.update(**{field.name: None})
        elif model not in path and pointing.exists():
            _release(pointing, tenant, (*path, model))
            pointing._raw_delete(pointing.db)
