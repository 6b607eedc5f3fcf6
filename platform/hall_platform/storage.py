"""The default place for files: a folder."""

import os
import secrets
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.files.storage import FileSystemStorage


class FolderStorage(FileSystemStorage):
    """A saved file is whole and on the disk, as an object in S3 is, because a commit that names it follows."""

    def _save(self, name: str, content: File[Any]) -> str:
        draft = Path(self.path(super()._save(f"{name}.{secrets.token_hex(4)}.part", content)))  # type: ignore[misc]
        _flush(draft)
        _flush(draft.replace(self.path(name)).parent)
        return name


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
