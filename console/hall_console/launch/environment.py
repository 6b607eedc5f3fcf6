"""The variables that `up` gives its children, and leaves for the commands that run beside it."""

import base64
import os
import secrets
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from hall_platform.embedded.datadir import DataDir, read_json, write_json
from hall_platform.variables import agent_sources, our_variables

SECRETS: dict[str, Callable[[], str]] = {
    "AGENTHALL_SECRET_KEY": lambda: secrets.token_urlsafe(48),
    "AGENTHALL_ENCRYPTION_KEYS": lambda: base64.urlsafe_b64encode(secrets.token_bytes(32)).decode(),  # a Fernet key
}


def generate_secrets(data: DataDir, given: Mapping[str, str] = os.environ) -> None:
    """Makes those that are neither stored nor given in a variable."""
    stored = read_json(data.secrets)
    if missing := {name: make() for name, make in SECRETS.items() if name not in stored and not given.get(name)}:
        write_json(data.secrets, stored | missing)


@contextmanager
def shared_environment(data: DataDir, port: int, sources: Sequence[str]) -> Iterator[None]:
    installed = agent_sources()
    os.environ["AGENTHALL_AGENTS"] = ",".join(dict.fromkeys(map(locate, [*installed, *sources])))
    if not all(source.endswith(".py") for source in [*installed, *sources]):
        sys.path.append(os.environ.setdefault("AGENTHALL_MODULE_DIR", str(Path.cwd())))
    os.environ["AGENTHALL_DATA_DIR"] = str(data.path)
    os.environ["AGENTHALL_PORT"] = str(port)
    os.environ.setdefault("AGENTHALL_LOG_FORMAT", "text")
    os.environ["AGENTHALL_METRICS_TOKEN"] = _metrics_token(data)
    write_json(data.environment, our_variables())
    try:
        yield
    finally:
        data.environment.unlink(missing_ok=True)


def _metrics_token(data: DataDir) -> str:
    """It is kept in a file of its own, which Prometheus can read as its `credentials_file`."""
    data.metrics_token.touch(mode=0o600)
    token = os.environ.get("AGENTHALL_METRICS_TOKEN") or data.metrics_token.read_text().strip() or secrets.token_hex()
    data.metrics_token.write_text(token)
    return token


def locate(source: str) -> str:
    """A file's full path, which holds in any folder. A module's name stays as it is."""
    return str(Path(source).expanduser().resolve()) if source.endswith(".py") else source
