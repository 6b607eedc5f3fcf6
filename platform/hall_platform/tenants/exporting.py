"""Exporting a tenant."""

import shutil
from io import TextIOWrapper
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.core import serializers
from django.core.files.storage import default_storage
from django.db import models
from django_scopes import scopes_disabled

from hall_platform.audit.log import Actor, record
from hall_platform.encryption import EncryptedTextField
from hall_platform.people.models import User
from hall_platform.tenants.access import Permission, acting
from hall_platform.tenants.holdings import dependent_rows, files_under, owned_rows
from hall_platform.tenants.models import Member, Tenant


def export_tenant(actor: Actor, tenant: Tenant, destination: IO[bytes]) -> None:
    """Writes a ZIP archive: a JSON Lines file for each table, and the stored files. No secret is in it."""
    with acting(actor, tenant.pk, Permission.MANAGE):
        record(tenant.pk, actor, "tenant.exported", tenant.slug)
    with scopes_disabled(), ZipFile(destination, "w", ZIP_DEFLATED) as archive:
        people = User.objects.filter(pk__in=Member.objects.filter(tenant=tenant).values("user"))
        _export_rows(archive, people, ["username", "email", "first_name", "last_name"])
        for rows in [Tenant.objects.filter(pk=tenant.pk), *owned_rows(tenant), *dependent_rows(tenant)]:
            fields = [*rows.model._meta.concrete_fields, *rows.model._meta.many_to_many]
            _export_rows(archive, rows, [field.name for field in fields if not _is_secret(field)])
        folder = f"tenants/{tenant.pk}"
        for name in files_under(folder):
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
