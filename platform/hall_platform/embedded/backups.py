"""One zip file with all that a data folder cannot lose: the database, the files and the keys."""

import json
import os
import shutil
import subprocess
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from django.core.management import CommandError

from hall_platform.embedded.datadir import DataDir, InUse
from hall_platform.embedded.programs import program
from hall_platform.embedded.servers import Postgres, start_server

DUMP = "database.dump"


def back_up(data: DataDir, target: Path, secrets: Mapping[str, str]) -> None:
    """Works whether or not `up` is running."""
    if target.exists():
        raise CommandError(f"{target} exists already: name a new file.")
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        dump, draft = Path(scratch, DUMP), Path(scratch, "draft")
        with ExitStack() as stack:
            with suppress(InUse):
                stack.enter_context(data.held())
                stack.enter_context(_running_postgres(data))
            _run("pg_dump", "--format=custom", f"--file={dump}", data.database_url)
        draft.touch(mode=0o600)
        with zipfile.ZipFile(draft, "w", strict_timestamps=False) as archive:
            archive.write(dump, DUMP)
            archive.writestr(data.secrets.name, json.dumps(dict(secrets)))
            # After the dump: a file is stored before the row that names it, so none that the dump needs is missed.
            for path in (data.credentials, *data.files.rglob("*")):
                with suppress(FileNotFoundError):
                    archive.write(path, path.relative_to(data.path))
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        draft.rename(target)


def restore(source: Path, data: DataDir) -> None:
    if data.path.exists() and any(data.path.iterdir()):
        raise CommandError(f"{data.path} is not empty: restore into a new folder with --data-dir.")
    data.path.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Built aside, so that a restore that fails leaves nothing that `up` would take for data.
    draft = DataDir(data.path / "restoring")
    draft.create()
    try:
        _unpack(source, draft.path)
        with _running_postgres(draft):
            _run("pg_restore", "--single-transaction", f"--dbname={draft.database_url}", str(draft.path / DUMP))
            _run("vacuumdb", "--analyze-only", f"--dbname={draft.database_url}")
        for path in (draft.secrets, draft.credentials, draft.files, draft.postgres):
            if path.exists():
                path.chmod(0o700 if path.is_dir() else 0o600)
                path.rename(data.path / path.name)
    finally:
        shutil.rmtree(draft.path)


def _unpack(source: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(source) as archive:
            archive.getinfo(DUMP)
            archive.extractall(folder)
    except (zipfile.BadZipFile, zlib.error, KeyError) as error:
        raise CommandError(f"{source} is not a whole Agenthall backup ({error.args[0]}).") from error


@contextmanager
def _running_postgres(data: DataDir) -> Iterator[None]:
    postgres = Postgres(data)
    try:
        start_server(postgres)
        yield
    finally:
        postgres.stop()
        data.unlink_sockets()


def _run(name: str, *arguments: str) -> None:
    result = subprocess.run([program(name), *arguments], capture_output=True, text=True)
    if result.returncode:
        raise CommandError(result.stderr.strip())
