"""The variables that `up` gives its children, and leaves for the commands that run beside it."""

import base64
import os
import secrets
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from hall_platform.embedded.datadir import DataDir, read_json, write_json

SECRETS: dict[str, Callable[[], str]] = {
    "AGENTHALL_SECRET_KEY": lambda: secrets.token_urlsafe(48),
    "AGENTHALL_ENCRYPTION_KEYS": lambda: base64.urlsafe_b64encode(secrets.token_bytes(32)).decode(),  # a Fernet key
}


def generate_secrets(data: DataDir, given: Mapping[str, str] = os.environ) -> None:
    """Makes those that are neither stored nor given in a variable."""
    stored = read_json(data.secrets)
    if missing := {name: make() for name, make in SECRETS.items() if name not in stored and not given.get(name)}:
        write_json(data.secrets, stored | missing)


def share_environment(data: DataDir, port: int, sources: Sequence[str]) -> None:
    installed = [source.strip() for source in os.environ.get("AGENTHALL_AGENTS", "").split(",") if source.strip()]
    os.environ["AGENTHALL_AGENTS"] = ",".join(dict.fromkeys(map(locate, [*installed, *sources])))
    os.environ["AGENTHALL_DATA_DIR"] = str(data.path)
    os.environ["AGENTHALL_PORT"] = str(port)
    os.environ.setdefault("AGENTHALL_PUBLIC_URL", f"http://127.0.0.1:{port}")
    shared = ("AGENTHALL_", "DATABASE_URL", "REDIS_URL")
    write_json(data.environment, {name: value for name, value in os.environ.items() if name.startswith(shared)})


def locate(source: str) -> str:
    """A file's full path, which holds in any folder. A module's name stays as it is."""
    return str(Path(source).expanduser().resolve()) if source.endswith(".py") else source
