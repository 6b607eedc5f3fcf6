"""The PostgreSQL and Valkey programs, fetched from conda-forge once for each user of a machine."""

import asyncio
import fcntl
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from django.core.management import CommandError

PACKAGES = ["postgresql 18.*", "valkey-server 9.*"]


def prefix() -> Path:
    # PostgreSQL refuses to run as root, and the user that runs it instead cannot enter root's home.
    cache = "/var/cache" if os.geteuid() == 0 else os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(os.environ.get("AGENTHALL_PROGRAMS_DIR") or Path(cache, "agenthall")).resolve() / "postgres18-valkey9"


def installed() -> bool:
    return (prefix() / "complete").exists()


def program(name: str) -> str:
    """The path of one of the programs, which are installed first if need be."""
    if not installed():
        print("Downloading PostgreSQL and Valkey (50 MB, only this once)", flush=True)
        # In a process of its own, so that the solver's memory is given back.
        result = subprocess.run([sys.executable, "-m", __name__], stderr=subprocess.PIPE, text=True, umask=0o022)
        if not installed():
            cause = result.stderr.strip().rpartition("\n")[2]
            raise CommandError(
                f"Cannot install PostgreSQL and Valkey in {prefix()} ({cause}): "
                "try again, or set DATABASE_URL and REDIS_URL to use your own."
            )
    return str(prefix() / "bin" / name)


async def _install() -> None:
    import rattler

    prefix().parent.mkdir(parents=True, exist_ok=True)
    with (prefix().parent / "lock").open("w") as lock, tempfile.TemporaryDirectory(dir=prefix().parent) as downloads:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if installed():
            return
        shutil.rmtree(prefix(), ignore_errors=True)
        records = await rattler.solve(
            [os.environ.get("AGENTHALL_CONDA_CHANNEL", "conda-forge")],
            PACKAGES,
            gateway=rattler.Gateway(cache_dir=Path(downloads, "index")),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix(), cache_dir=Path(downloads, "packages"), show_progress=False)
        (prefix() / "complete").touch()


if __name__ == "__main__":
    asyncio.run(_install())
