"""Validating and saving a row, the same for every write function."""

from collections.abc import Collection, Mapping
from typing import TypeVar

from django.core.exceptions import ValidationError
from django.db import DataError, IntegrityError, models, transaction

Row = TypeVar("Row", bound=models.Model)


def save_valid(row: Row, update_fields: Collection[str] | None = None) -> Row:
    """Raises `ValidationError` for anything that the model or the database refuses."""
    try:
        with transaction.atomic():
            row.full_clean()
            row.save(update_fields=update_fields)
    except (DataError, UnicodeEncodeError):
        raise ValidationError("The text holds a character that cannot be stored, such as NUL.") from None
    except IntegrityError:
        raise ValidationError("This conflicts with a change that was just made. Try again.") from None
    return row


def save_changes(row: models.Model, changes: Mapping[str, object], *, allowed: Collection[str]) -> None:
    """Writes only the named fields, so that a stale copy of the row undoes nobody's change."""
    if unknown := changes.keys() - set(allowed):
        raise ValidationError(f"These cannot be changed: {', '.join(sorted(unknown))}.")
    for name, value in changes.items():
        setattr(row, name, value)
    save_valid(row, update_fields=list(changes))
