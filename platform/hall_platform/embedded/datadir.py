"""The data folder: what is where, and what it tells the commands that run beside `up`."""

import fcntl
import hashlib
import json
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

from django.core.management import CommandError

# A Unix socket's path holds 103 bytes on macOS and 107 on Linux; "/postgres/.s.PGSQL.5432" takes 23 of them.
_FITS_A_SOCKET_URL = re.compile(r"[A-Za-z0-9_./-]{1,80}")


class DataDir:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser().resolve()
        self.credentials = self.path / "credentials.json"
        self.secrets = self.path / "secrets.json"
        self.metrics_token = self.path / "metrics-token"
        self.files = self.path / "files"
        self.postgres = self.path / "postgres"
        self.valkey = self.path / "valkey"
        self.logs = self.path / "logs"
        self.run = self.path / "run"
        self.environment = self.run / "environment.json"
        self.processes = self.run / "processes.json"
        self.migrated = self.run / "migrated"
        self.starting = self.run / "starting"

    @classmethod
    def current(cls) -> "DataDir":
        return cls(os.environ.get("AGENTHALL_DATA_DIR") or ".agenthall")

    def create(self) -> None:
        for folder in (self.path, self.files, self.logs, self.run):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keeps others from starting services here. The kernel lets go when the holder dies, however it dies."""
        with (self.run / "lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InUse(f"Agenthall is already running on {self.path}: stop it, or give --data-dir.") from None
            yield

    @property
    def database_url(self) -> str:
        return f"postgresql://agenthall@{quote(str(self._short_path / 'postgres'), safe='')}:5432/postgres"

    @property
    def redis_url(self) -> str:
        return f"unix://{self._short_path}/valkey/valkey.sock"

    @property
    def _short_path(self) -> Path:
        if _FITS_A_SOCKET_URL.fullmatch(str(self.path)):
            return self.path
        return Path(f"/tmp/agenthall-{os.geteuid()}", hashlib.sha256(bytes(self.path)).hexdigest()[:16])

    def link_sockets(self) -> None:
        """Lets clients reach the sockets of a folder whose own path is too long or too odd."""
        link = self._short_path
        if link == self.path:
            return
        link.parent.mkdir(mode=0o700, exist_ok=True)
        if link.parent.lstat().st_uid != os.geteuid():
            raise CommandError(f"{link.parent} belongs to another user: remove it, or give a shorter --data-dir.")
        if not link.is_symlink():
            link.symlink_to(self.path)

    def unlink_sockets(self) -> None:
        if self._short_path != self.path:
            self._short_path.unlink(missing_ok=True)

    def adopt_environment(self) -> None:
        """Fills in the variables that are not set from those of the `up` that runs here."""
        for name, value in (read_json(self.secrets) | read_json(self.environment)).items():
            os.environ.setdefault(name, value)


class InUse(CommandError):
    pass


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, TypeError) as error:
        raise CommandError(f"Cannot read {path}: {error}.") from error


def write_json(path: Path, content: dict[str, Any]) -> None:
    """Replaces the file in one step, readable by its owner alone."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent, prefix=f".{path.name}.", delete=False) as draft:
        print(json.dumps(content, indent=2), file=draft, flush=True)
        os.fsync(draft.fileno())
    Path(draft.name).replace(path)
